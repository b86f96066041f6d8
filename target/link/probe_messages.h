// The messages by which the host learns what a target is, and what it can measure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/base/problem.h"
#include "target/format/fields.h"
#include "target/format/records.h"

namespace xprof {

// Answered by a TargetInfo.
struct ProbeRequest {
  static constexpr uint32_t kType = 1;
  XPROF_FIELDS()
};

struct DriverStatus {
  std::string name;
  Problem unusable;    // Why it does not work at all.
  Problem limitation;  // If it works: what it cannot do here.
  XPROF_FIELDS(name, unusable, limitation)
};

// A file in a directory of sysfs.
struct SysfsFile {
  std::string name;
  std::string content;
  XPROF_FIELDS(name, content)
};

// A PMU of CPU cores, as sysfs describes it.
struct CorePmu {
  std::string name;
  uint32_t type = 0;
  std::string cpus;                // A list such as 0-7,16. It may be empty when all cores are of one type.
  std::vector<SysfsFile> formats;  // Such as event and config:0-7.
  std::vector<SysfsFile> events;   // Such as cpu_cycles and event=0x11.
  uint32_t slots = 0;              // Operations that a core can issue in a cycle; zero unless sysfs tells.
  XPROF_FIELDS(name, type, cpus, formats, events, slots)
};

struct TargetInfo {
  static constexpr uint32_t kType = 2;
  StreamRecord machine;
  uint32_t uid = 0;
  uint64_t memory_bytes = 0;
  std::vector<std::string> pmus;  // Their names.
  Problem no_counters;            // Why hardware events cannot be counted.
  std::string paranoid_level;     // Empty without perf_event.
  bool nmi_watchdog = false;      // It is on, and so takes a counter.
  uint64_t lockable_bytes = 0;    // For the rings of all CPUs.
  uint64_t ring_bytes = 0;        // Of each CPU's ring for samples.
  bool kernel_symbols = false;    // This user may read their addresses.
  std::vector<DriverStatus> drivers;
  std::string scratch_dir;
  Problem no_scratch;
  std::vector<CorePmu> core_pmus;
  std::string cpuinfo;  // The start of /proc/cpuinfo.
  // As an offload target: why the whole system cannot be sampled, and why the user's processes cannot either.
  Problem no_system_sampling;
  Problem no_user_sampling;
  XPROF_FIELDS(machine, uid, memory_bytes, pmus, no_counters, paranoid_level, nmi_watchdog, lockable_bytes,
               ring_bytes, kernel_symbols, drivers, scratch_dir, no_scratch, core_pmus, cpuinfo,
               no_system_sampling, no_user_sampling)
};

// Comes back with the time on the stream's clock. It is answered at once, also during a run.
struct ClockRequest {
  static constexpr uint32_t kType = 16;
  uint64_t time_ns = 0;
  XPROF_FIELDS(time_ns)
};

}  // namespace xprof
