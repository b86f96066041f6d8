// Makes one result of several. Their streams go in byte for byte, under new numbers: each has the wall clock
// by which readers align it.
#pragma once

#include <string>
#include <vector>

#include "host/result/image_symbols.h"
#include "host/result/result_dir.h"

namespace xprof {

struct MergeInput {
  std::string name;  // As the user gave it.
  ResultDir result;
  // If streams are missing from it, a warning that says so. The merged result is then incomplete too.
  std::string missing_streams;
};

// For {at} in the name of a merged result.
inline constexpr const char* kMergeCode = "merge";

// `pattern` names the new result, which appears whole or not at all. The inputs are only read.
ResultDir MergeResults(const std::vector<MergeInput>& inputs, const SymbolsByIdentity& symbols,
                       const std::string& pattern);

}  // namespace xprof
