// /tmp/perf-PID.map, as tools/perf/Documentation/jit-interface.txt of Linux describes it.
#pragma once

#include <cstdint>
#include <string>

#include "target/jit/code_list_parser.h"

namespace xprof {

// Each line is "START SIZE NAME", with both numbers in hexadecimal. It has no times.
class PerfMapParser final : public CodeListParser {
 public:
  explicit PerfMapParser(uint32_t pid) : pid_(pid) {}

  void Parse(const std::string& added, const ReadingTimes& times, const Take& take) override;

 private:
  const uint32_t pid_;
  std::string unparsed_;
};

}  // namespace xprof
