// Forms of values that several options share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xprof {

// The last level of -group-by may be this word, which names no dimension.
constexpr const char* kCallStackGrouping = "callstack";

// The items between commas. Throws a usage error if there is none.
std::vector<std::string> ListItems(const std::string& value);

// Turns seconds into nanoseconds. Throws a usage error, which names `option`, for anything else.
uint64_t ParseSecondsAsNs(const std::string& value, std::string_view option, double least_seconds = 0);

}  // namespace xprof
