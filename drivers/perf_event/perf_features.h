// What this kernel lets this user do with perf_event, found by trying.
#pragma once

#include <cstdint>
#include <string>

#include "target/link/messages.h"

namespace xprof {

struct PerfFeatures {
  Problem unusable;
  bool kernel_samples = false;
  bool stack_copies = false;     // Linux 3.7
  bool dummy_event = false;      // 3.12
  bool mmap2 = false;            // 3.16, with execs told from renames
  bool monotonic_clock = false;  // 4.1
  bool switch_records = false;   // 4.3
  bool lost_counts = false;      // 6.0
};

PerfFeatures ProbePerfFeatures();
// Empty when the CPU's cycle counter can be opened.
Problem ProbeHardwareCounters();

// The text of kernel.perf_event_paranoid; empty when the kernel has no perf_event.
std::string ParanoidLevel();

// What to add to perf_event's own clock to get CLOCK_MONOTONIC, for kernels that cannot use the latter.
uint64_t MeasurePerfClockOffset();

}  // namespace xprof
