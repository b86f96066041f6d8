// Time that a hypervisor gave to others while this machine wanted it. The CPU clock that we sample runs on
// meanwhile, though the app's own does not.
#pragma once

#include <cstdint>
#include <string>

namespace xprof {

struct MachineTicks {
  uint64_t busy = 0;
  uint64_t stolen = 0;
};

// From the start of /proc/stat.
MachineTicks ParseMachineTicks(const std::string& stat);
MachineTicks ReadMachineTicks();

// Empty when too little was stolen to matter.
std::string DescribeStolenTime(const MachineTicks& before, const MachineTicks& after);

}  // namespace xprof
