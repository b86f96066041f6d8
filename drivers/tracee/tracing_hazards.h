// Finds the programs that use ptrace on themselves, which fails while xprof traces them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "target/base/byte_source.h"
#include "target/system/task_id.h"

namespace xprof {

enum class TracingHazard : uint8_t {
  kNone,         // Nothing speaks against tracing it.
  kLeakCheck,    // It has a sanitizer, which traces the program's threads to look for leaks.
  kCallsPtrace,  // It imports the function ptrace.
};

// The reason for the user, in words that follow "because".
std::string Describe(TracingHazard hazard);

// Goes by the text in its read-only segments, so that a static or stripped program is found too.
TracingHazard HazardOfProgram(const ByteSource& program);

// Remembers the answer for each program, since finding it reads much of the file. Any thread may use it.
class TracingHazards {
 public:
  // The hazard of the task's program and the libraries that it has loaded.
  TracingHazard Of(TaskId task);

 private:
  // The device, the inode, and the time of the last change in seconds and nanoseconds.
  using FileVersion = std::tuple<dev_t, ino_t, time_t, long>;

  std::mutex mutex_;
  std::map<FileVersion, TracingHazard> known_;
};

}  // namespace xprof
