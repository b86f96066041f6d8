#include "host/symbols/dwarf/producer.h"

#include "target/base/text.h"

namespace xprof {

bool FlagsTurnOffOptimization(const std::string& producer) {
  // Other compilers optimise by default, or spell their flags in other ways.
  const bool is_gcc = producer.starts_with("GNU ") && !producer.starts_with("GNU AS");
  const bool is_clang = Contains(producer, "clang version");

  bool has_flags = false;
  std::string level;
  for (const std::string& word : Split(producer, ' ')) {
    if (word.starts_with("-g")) has_flags = true;
    if (word.starts_with("-O")) level = word;  // The last one holds.
  }
  return level == "-O0" || (level.empty() && has_flags && (is_gcc || is_clang));
}

}  // namespace xprof
