#include "target/jit/perf_map.h"

#include <cstdlib>

#include "target/base/text.h"

namespace xprof {

void PerfMapParser::Parse(const std::string& added, const ReadingTimes& times, const Take& take) {
  constexpr int kHexadecimal = 16;

  unparsed_ += added;
  const size_t last_newline = unparsed_.rfind('\n');
  if (last_newline == std::string::npos) return;

  for (const std::string& line : Split(unparsed_.substr(0, last_newline), '\n')) {
    GeneratedFunctionRecord function;
    function.pid = pid_;
    function.load_ns = times.previous_read_ns;

    char* rest = nullptr;
    function.address = std::strtoull(line.c_str(), &rest, kHexadecimal);
    function.size = std::strtoull(rest, &rest, kHexadecimal);
    function.name = Trim(rest);
    if (function.size != 0) take(function);
  }
  unparsed_.erase(0, last_newline + 1);
}

}  // namespace xprof
