// The names of result directories, as VTune makes them: r000hs, r001hs and so on.
#pragma once

#include <optional>
#include <string>

#include "host/base/files.h"

namespace xprof {

// In a pattern, a run of three or more @ in the last name is a counter of that many digits, and {at} is the
// code of the analysis type.
inline constexpr const char* kDefaultResultPattern = "r@@@{at}";

bool HasCounter(const std::string& pattern);

// An absolute path. The counter is one past the highest that is in use there now.
fs::path ExpandResultPattern(std::string pattern, const std::string& analysis_code);

// The result in `parent` that a report without -r means. Throws if there is none.
fs::path LatestResult(const fs::path& parent);

// The number that follows `prefix` at the start of `name`. Whatever follows the number is ignored.
std::optional<unsigned> NumberAfter(const std::string& prefix, const std::string& name);

}  // namespace xprof
