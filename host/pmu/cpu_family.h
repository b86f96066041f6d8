// Tells which CPU a target has, as far as that decides its events and formulas.
#pragma once

#include <cstdint>
#include <string>

#include "target/link/messages.h"

namespace xprof {

// CPUs that share their formulas. These are bits, so that a formula can name all families that it holds for.
enum CpuFamily : uint16_t {
  kKnightsCorner = 1,
  kSkylake = 2,
  kIceLake = 4,  // And later Intel cores.
  kZen = 8,      // Zen 1 to 3.
  kZen4 = 16,
  kArm = 32,
  kOtherIntel = 64,
  kOtherCpu = 128,
};

// Whether the CPU counts cycles and instructions as CPU_CLK_UNHALTED.THREAD and INST_RETIRED.ANY.
inline bool HasIntelFixedCounters(CpuFamily family) {
  return (family & (kSkylake | kIceLake | kOtherIntel)) != 0;
}

struct CpuModel {
  CpuFamily family = kOtherCpu;
  std::string pfm_table;  // libpfm4's name for its events; empty when it has none.
  unsigned slots = 0;     // Operations that can issue in a cycle; zero when unknown.
};

// From the target's own description, never this machine's CPU.
CpuModel IdentifyCpu(const TargetInfo& target);

}  // namespace xprof
