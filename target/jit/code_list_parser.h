// What the parsers of perf maps and jitdump files have in common.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "target/format/records.h"

namespace xprof {

// When a part of such a file was read. All are on the monotonic clock.
struct ReadingTimes {
  uint64_t run_start_ns = 0;
  uint64_t previous_read_ns = 0;  // What is new has been written since then.
  uint64_t now_ns = 0;
};

// Parses the file in which one process lists its generated code, while the process writes it. The bytes are
// not trusted. For one thread at a time.
class CodeListParser {
 public:
  using Take = std::function<void(const GeneratedFunctionRecord&)>;

  virtual ~CodeListParser() = default;
  // Takes the bytes that were added to the file. An entry that is not whole yet waits for the next call.
  virtual void Parse(const std::string& added, const ReadingTimes& times, const Take& take) = 0;
};

}  // namespace xprof
