// Takes a sample from a thread that the ptrace driver has stopped. Under ptrace no records tell of mappings
// or of names, so it reads those from /proc.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "drivers/source/driver.h"
#include "drivers/tracee/tracee_registers.h"
#include "target/record/sample_sink.h"

namespace xprof {

// Only the tracer's thread uses it.
class StopSampler {
 public:
  StopSampler(TraceeAccess& access, const SamplingRequest& request, SampleSink& sink)
      : access_(access), takes_stacks_(request.stacks), limit_bytes_(request.stack_bytes), sink_(sink) {}

  // `stat` holds the fields of the thread's stat file, as of this stop.
  void Take(TaskId task, const std::vector<std::string>& stat, const TraceeRegisters& registers,
            uint64_t weight, uint32_t metric = kCpuTimeMetric);

  // For a thread that has waited with these registers. `stopped_tid` is any stopped thread of its process.
  void TakeWait(Wait wait, const Registers& registers, pid_t stopped_tid);

  // The process has mapped code, called exec or ended.
  void ForgetMappings(uint32_t pid) { mappings_.erase(pid); }
  // From now on ForgetMappings is called for all new code, because the seccomp filter shows it.
  void StopGuessingAtMappings() { must_guess_at_mappings_ = false; }

 private:
  // When the sink last heard of a process's mappings, and the size of its address space then.
  struct KnownMappings {
    uint64_t read_ns = 0;
    std::string virtual_size;
  };

  // Tells the sink of the thread's mappings and name. Returns its CPU.
  uint32_t Describe(TaskId task, const std::vector<std::string>& stat, uint64_t now_ns);
  void Capture(const Registers& registers, StackMemory& memory, CapturedStack& stack) const;
  void RefreshMappings(TaskId task, const std::string& virtual_size, uint64_t now_ns);

  TraceeAccess& access_;
  const bool takes_stacks_;
  const uint64_t limit_bytes_;  // Zero for no limit.
  SampleSink& sink_;
  bool must_guess_at_mappings_ = true;
  std::unordered_map<uint32_t, KnownMappings> mappings_;  // By process.
  std::string stack_buffer_;
};

}  // namespace xprof
