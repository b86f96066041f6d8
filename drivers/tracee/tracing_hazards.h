// Finds the programs that use ptrace on themselves, which fails while xprof traces them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "target/base/byte_source.h"
#include "target/record/sample_sink.h"

namespace xprof {

enum class TracingHazard : uint8_t { kNone, kLeakCheck, kCallsPtrace };

// Follows "because".
std::string Describe(TracingHazard hazard);

// By the text in its read-only segments, so that a static or stripped program is found too.
TracingHazard HazardOfProgram(const ByteSource& program);

// Usable from any thread.
class TracingHazards {
 public:
  // Of the task's program and the libraries that it has loaded.
  TracingHazard Of(TaskId task);

 private:
  using FileVersion = std::tuple<dev_t, ino_t, time_t, long>;

  std::mutex mutex_;
  std::map<FileVersion, TracingHazard> known_;
};

}  // namespace xprof
