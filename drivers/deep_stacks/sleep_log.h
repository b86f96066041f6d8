// The call in which an aarch64 thread last slept. Its result replaces its first argument, which a restart
// needs, so the kernel is asked for the registers at each context switch. That takes the right to sample the
// kernel.
#pragma once

#include <memory>

#include "drivers/perf_event/perf_event.h"
#include "drivers/ptrace/tracee.h"

namespace xprof {

// Follows the log's records in order.
class SleepReader {
 public:
  // Of a thread that has stopped at `pc`, where a call returned `result`.
  SleepReader(uint64_t pc, uint64_t result) : pc_(pc), result_(result) {}

  void Read(const perf::RecordHeader& header, ByteReader body);
  // Has no number if the thread did not sleep there.
  const SystemCall& last_sleep() const { return last_sleep_; }

 private:
  const uint64_t pc_;
  const uint64_t result_;
  SystemCall at_switch_;
  SystemCall last_sleep_;
};

class SleepLog {
 public:
  // Stays empty where arguments survive, or the kernel refuses.
  void Open(pid_t tid);
  void Clear();
  SystemCall LastSleepAt(const TraceeRegisters& stopped);

 private:
  UniqueFd event_;
  std::unique_ptr<PerfRing> ring_;
};

}  // namespace xprof
