// A system call as a tracer sees it.
#pragma once

#include <array>
#include <cstdint>

#include "target/arch/native_abi.h"

namespace xprof {

// As a pending number, it makes the kernel skip the system call, and prepare no restart.
constexpr long kNoSystemCall = -1;

struct SystemCall {
  long number = kNoSystemCall;
  std::array<uint64_t, kSystemCallArgumentCount> arguments{};
};

}  // namespace xprof
