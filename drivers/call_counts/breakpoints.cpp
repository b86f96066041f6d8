#include "drivers/call_counts/breakpoints.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "drivers/perf_event/perf_event.h"
#include "target/arch/arch.h"

namespace xprof {
namespace {

perf::Attr BreakpointAttr(uint64_t address) {
  perf::Attr attr;
  attr.type = perf::kTypeBreakpoint;
  attr.breakpoint_type = perf::kBreakpointExecute;
  attr.config1 = address;
  attr.config2 = NativeArch().breakpoint.length_bytes;
  attr.read_format = kEventCountsFormat;
  attr.flags = perf::kUserCodeOnly;
  return attr;
}

// Each step needs the result of the last, so the speed does not depend on what else shares the core.
//
// A breakpoint slows only the code in its own cache line. The alignment keeps the loop in that line, wherever
// the linker puts the function.
__attribute__((noinline, aligned(64))) void Spin(uint64_t rounds) {
  uint64_t value = 1;
  for (uint64_t left = rounds; left != 0; --left) {
    value = value * value + left;
    __asm__ volatile("" : "+r"(value));  // Keeps the compiler from dropping the loop.
  }
}

// The quickest of several tries is the one that was least disturbed.
uint64_t QuickestSpinNs(uint64_t rounds) {
  constexpr int kTries = 7;
  void (*volatile spin)(uint64_t) = Spin;  // Or the compiler may call a copy, which has no breakpoint.

  uint64_t quickest_ns = UINT64_MAX;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const uint64_t start_ns = NowNs();
    spin(rounds);
    quickest_ns = std::min(quickest_ns, NowNs() - start_ns);
  }
  return quickest_ns;
}

}  // namespace

Problem BreakpointSet::Add(uint64_t address, pid_t tid, BreakpointStart start) {
  perf::Attr attr = BreakpointAttr(address);
  attr.flags |= perf::kInherit;
  if (start == BreakpointStart::kAtExec) attr.flags |= perf::kDisabled | perf::kEnableOnExec;

  UniqueFd event = OpenPerfEvent(attr, tid, kAnyCpu);
  if (!event && errno == ESRCH) return {};
  if (!event)
    return {"the kernel refuses a hardware breakpoint (" + ErrnoText(errno) + ")", "See 'xprof -self-test'"};
  events_.push_back(std::move(event));
  return {};
}

uint64_t BreakpointSet::ReadHitCount() const {
  uint64_t hit_count = 0;
  for (const UniqueFd& event : events_) hit_count += ReadEventCounts(event.get()).value;
  return hit_count;
}

BreakpointCost MeasureBreakpointCost() {
  constexpr uint64_t kRounds = 50000;  // Far longer than a hit.

  const uint64_t bare_ns = QuickestSpinNs(kRounds);
  const auto spin_address = reinterpret_cast<uintptr_t>(&Spin);
  const UniqueFd breakpoint = OpenPerfEvent(BreakpointAttr(spin_address), kCallingThread, kAnyCpu);
  if (!breakpoint) return {};

  BreakpointCost cost;
  cost.hit_ns = QuickestSpinNs(1);
  const uint64_t tolerated_ns = cost.hit_ns + bare_ns + bare_ns / 2;
  cost.slows_what_follows = QuickestSpinNs(kRounds) > tolerated_ns;
  return cost;
}

}  // namespace xprof
