// Answers questions about code from the process model.
#pragma once

#include <cstdint>

#include "target/record/code_lookup.h"
#include "target/record/recorder_context.h"

namespace xprof {

class ModelCodeLookup final : public CodeLookup {
 public:
  explicit ModelCodeLookup(RecorderContext& context) : context_(context) {}

  bool FindEntry(uint64_t time_ns, TaskId task, uint64_t address, FunctionEntry& entry,
                 Frame& frame) override;
  bool IsThreadEntry(uint64_t time_ns, TaskId task, uint64_t address) override;
  Frame FrameIn(TaskId task, const Mapping& mapping, uint64_t file_offset) override;

 private:
  RecorderContext& context_;
};

}  // namespace xprof
