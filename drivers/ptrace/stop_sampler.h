// Takes a sample from a stopped thread. No records tell of mappings or names here, so it reads them from
// /proc.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "drivers/tracee/tracee_registers.h"
#include "target/record/sample_sink.h"

namespace xprof {

class StopSampler {
 public:
  StopSampler(bool stacks, uint64_t limit_bytes, SampleSink& sink)
      : stacks_(stacks), limit_bytes_(limit_bytes), sink_(sink) {}

  // `stat` holds the fields of the thread's stat file, as of this stop.
  void Take(TaskId task, const std::vector<std::string>& stat, const TraceeRegisters& registers,
            uint64_t weight_ns);

  // The process has mapped code, run exec or ended.
  void ForgetMappings(uint32_t pid) { mappings_.erase(pid); }
  // From now on ForgetMappings is called for all new code, and nothing need be guessed.
  void TrustForgetting() { guess_changes_ = false; }

 private:
  struct KnownMappings {
    uint64_t read_ns = 0;
    std::string virtual_size;
  };

  const bool stacks_;
  const uint64_t limit_bytes_;
  SampleSink& sink_;
  bool guess_changes_ = true;
  std::unordered_map<uint32_t, KnownMappings> mappings_;
  std::string stack_buffer_;
};

}  // namespace xprof
