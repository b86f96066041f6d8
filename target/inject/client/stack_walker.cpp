#include "target/inject/client/stack_walker.h"

#include <unwind.h>

#include "target/arch/native.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/loaded_code.h"
#include "target/inject/client/own_code.h"

namespace xprof {
namespace tracer {
namespace {

// Where a function stands while it waits in a call.
struct CallerState {
  uint64_t return_address;
  uint64_t sp;
};

// A function's canonical frame address is its caller's stack pointer.
[[gnu::noinline]] CallerState StateOfCaller() {
  return {reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
          reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())};
}

uint64_t WordOnStack(uint64_t frame_address, int32_t slot) {
  const uint64_t address = frame_address + static_cast<uint64_t>(int64_t{slot});
  return *reinterpret_cast<const uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

_Unwind_Reason_Code AddFrameOfLibgcc(_Unwind_Context* context, void* host_stack) {
  auto& stack = *static_cast<HostStack*>(host_stack);
  const uintptr_t address = _Unwind_GetIP(context);

  // A complete walk ends with a zero. One that meets code without unwind tables just stops.
  stack.end = address == 0 ? StackEnd::kComplete : StackEnd::kNoUnwindInfo;
  if (address != 0 && !IsOwnCode(address)) stack.return_addresses.push_back(address);
  return _URC_NO_REASON;
}

void WalkByLibgcc(HostStack& stack) {
  stack.return_addresses.clear();
  stack.end = StackEnd::kNoUnwindInfo;
  const ForkDelay delay;
  _Unwind_Backtrace(AddFrameOfLibgcc, &stack);
}

}  // namespace

void StackWalker::Walk(HostStack& stack) {
  stack.libraries_version = LibrariesVersion();
  if (stack.libraries_version != libraries_version_) {
    rules_.Clear();
    recent_frames_.fill(WalkedFrame());
    libraries_version_ = stack.libraries_version;
  }

  stack.return_addresses.clear();
  stack.end = StackEnd::kComplete;
  if (WalkByCompactRules(stack.return_addresses)) return;

  ++slow_walk_count_;
  WalkByLibgcc(stack);
}

// Returns false at the first frame that has no ordinary rule.
[[gnu::noinline]] bool StackWalker::WalkByCompactRules(std::vector<uint64_t>& return_addresses) {
  const uint64_t code_address_mask = NativeCodeAddressMask();
  // Asking for the frame's address makes this function keep it in the frame pointer.
  uint64_t fp = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  CallerState state = StateOfCaller();

  for (size_t depth = 0; state.return_address != 0; ++depth) {
    if (!IsOwnCode(state.return_address)) return_addresses.push_back(state.return_address);
    WalkedFrame& recent = recent_frames_[depth % kRecentDepth];
    if (recent.return_address != state.return_address)
      recent = {state.return_address, CachedRuleAt(state.return_address)};
    const CompactRule& rule = recent.rule;
    if (rule.kind == CompactRule::Kind::kOutermost) return true;
    if (!rule.has_cfa() || rule.return_slot == 0) return false;

    const uint64_t base = rule.kind == CompactRule::Kind::kFromSp ? state.sp : fp;
    const uint64_t frame_address = base + static_cast<uint64_t>(int64_t{rule.cfa_offset});
    if (frame_address <= state.sp) return false;

    if (rule.fp_slot != 0) fp = WordOnStack(frame_address, rule.fp_slot);
    state.return_address = WordOnStack(frame_address, rule.return_slot) & code_address_mask;
    state.sp = frame_address;
  }
  return true;
}

CompactRule StackWalker::CachedRuleAt(uint64_t return_address) {
  const CompactRule* cached = rules_.Find(return_address);
  if (cached != nullptr) return *cached;

  // Generated code can have ever new addresses, which must not fill the cache.
  const CompactRule rule = RuleAtReturnAddress(return_address);
  if (rule.kind != CompactRule::Kind::kMissing) rules_.Insert(return_address).first = rule;
  return rule;
}

}  // namespace tracer
}  // namespace xprof
