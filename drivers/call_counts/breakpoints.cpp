#include "drivers/call_counts/breakpoints.h"

#include "target/unwind/machine.h"

#include <algorithm>

#include "target/format/records.h"

namespace xprof {
namespace {

// Each step waits for the last, so the speed does not depend on what shares the core.
__attribute__((noinline)) void Spin(uint64_t rounds) {
  for (uint64_t value = 1; rounds != 0; --rounds) {
    value = value * value + rounds;
    __asm__ volatile("" : "+r"(value));
  }
}

uint64_t QuickestSpinNs(uint64_t rounds) {
  constexpr int kTries = 7;
  void (*volatile spin)(uint64_t) = Spin;  // Or the compiler may call a copy.
  uint64_t quickest_ns = UINT64_MAX;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const uint64_t start_ns = NowNs();
    spin(rounds);
    quickest_ns = std::min(quickest_ns, NowNs() - start_ns);
  }
  return quickest_ns;
}

}  // namespace

UniqueFd OpenBreakpoint(uint64_t address, pid_t tid, uint64_t flags) {
  perf::Attr attr;
  attr.type = perf::kTypeBreakpoint;
  attr.breakpoint_type = perf::kBreakpointExecute;
  attr.config1 = address;
  attr.config2 = kNativeArchitecture == Architecture::kAarch64 ? 4 : sizeof(long);
  attr.read_format = kEventCountsFormat;
  attr.flags = flags | perf::kExcludeKernel | perf::kExcludeHypervisor;
  return OpenPerfEvent(attr, tid, -1);
}

BreakpointCost MeasureBreakpointCost() {
  constexpr uint64_t kRounds = 50000;
  const uint64_t bare_ns = QuickestSpinNs(kRounds);
  const UniqueFd breakpoint = OpenBreakpoint(reinterpret_cast<uint64_t>(&Spin), 0, 0);
  if (!breakpoint) return {};
  const uint64_t hit_ns = QuickestSpinNs(1);
  return {hit_ns, QuickestSpinNs(kRounds) > hit_ns + bare_ns * 3 / 2};
}

}  // namespace xprof
