// Finds a loop's statement in source text. When GCC vectorises a loop it writes a new branch for it, which
// gets the line of whatever stood last in the body.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace xprof {

// The line itself if it has a `for`, `while` or `do`, or else the innermost such line that it is indented
// under. Lines count from 1.
std::optional<uint32_t> LineOfLoopAround(const std::vector<std::string>& source, uint32_t line);

}  // namespace xprof
