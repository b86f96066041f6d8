#pragma once

#include <cstdint>
#include <string>

#include "target/link/messages.h"

namespace xprof {

// Bits, so that a formula can name the families that it holds for.
enum Family : uint16_t {
  kKnightsCorner = 1,
  kSkylake = 2,
  kIceLake = 4,  // And later Intel cores.
  kZen = 8,
  kZen4 = 16,
  kArm = 32,
  kOtherIntel = 64,
  kOtherCpu = 128,
};

struct CpuModel {
  Family family = kOtherCpu;
  std::string pfm_table;  // libpfm4's name for its events; empty when it has none.
  unsigned slots = 0;     // Operations that can issue in a cycle; zero when unknown.
};

// From the target's own description, never this machine's CPU.
CpuModel IdentifyCpu(const TargetInfo& target);

}  // namespace xprof
