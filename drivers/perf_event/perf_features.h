// What this kernel lets this user do with perf_event. It is found by trying, since vendors port features back
// to older versions.
#pragma once

#include <cstdint>
#include <string>

#include "target/base/problem.h"

namespace xprof {

struct PerfFeatures {
  Problem unusable;                  // If this has failed, all the rest is false.
  bool kernel_samples = false;       // This user may sample kernel code.
  bool stack_copies = false;         // Linux 3.7: samples can hold user registers and a copy of the stack.
  bool dummy_event = false;          // Linux 3.12: an event that counts nothing, and only brings records.
  bool mmap2 = false;                // Linux 3.16: mappings have an inode, and execs are told from renames.
  bool monotonic_clock = false;      // Linux 4.1: records can be timed by CLOCK_MONOTONIC.
  bool switch_records = false;       // Linux 4.3: there are records of context switches.
  bool lost_counts = false;          // Linux 6.0: reading an event tells how many of its records were lost.
  bool stale_stack_pointer = false;  // A fault until Linux 4.1; see stack_pointer_probe.h.
};

PerfFeatures ProbePerfFeatures();
// Fails unless the CPU's cycle counter can be opened.
Problem ProbeHardwareCounters();

// The text of kernel.perf_event_paranoid; empty when the kernel has no perf_event.
std::string ParanoidLevel();

// Why even the plainest event was refused with this errno, at this paranoid level.
Problem ExplainPerfRefusal(int error, const std::string& paranoid_level);

// What to add to perf_event's own clock to get CLOCK_MONOTONIC, for kernels that cannot use the latter. Zero
// if it cannot be measured.
uint64_t MeasurePerfClockOffset();

}  // namespace xprof
