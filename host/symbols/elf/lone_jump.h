#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace xprof {

// A landing pad for indirect calls, and a jump.
constexpr uint64_t kMaxLoneJumpBytes = 9;

// Where the code at `address` jumps to, if it does nothing else.
std::optional<uint64_t> TargetOfLoneJump(uint16_t machine, uint64_t address, const std::string& code);

}  // namespace xprof
