// What the recorder offers to the readers of what JIT compilers say about their code.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "target/base/byte_source.h"
#include "target/format/records.h"
#include "target/record/note_sink.h"

namespace xprof {

// A process that may name its generated code in a file.
struct JitHint {
  uint32_t pid;
  std::string dump_path;  // Of its jitdump. Empty for a perf map, whose path follows from the pid.
};

// Any thread may call it.
class JitSink : public NoteSink {
 public:
  // The hints that mappings have given since the last call. A process may come up many times.
  virtual std::vector<JitHint> TakeJitHints() = 0;

  virtual void AddGeneratedFunction(const GeneratedFunctionRecord& function) = 0;
  // An ELF object whose segments are at their run-time addresses. Its code is there from `time_ns` on, which
  // must be no earlier than in any call before.
  virtual void AddGeneratedObject(uint64_t time_ns, uint32_t pid,
                                  std::shared_ptr<const ByteSource> object) = 0;
};

}  // namespace xprof
