#include "target/unwind/derived_rules.h"

#include <string>

#include "target/unwind/cfi_sections.h"
#include "target/unwind/code_paths.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

// The dynamic loader's entry code has no unwind data, nor has musl's.
bool IsInEntryCode(const UnwindData& data, CodePlace place) {
  constexpr uint64_t kEntryCodeBytes = 160;
  const uint64_t entry = data.layout().header.e_entry;
  const bool is_near_entry = entry != 0 && place.link_address - entry < kEntryCodeBytes;
  return is_near_entry && GapAround(data.tables(), place.inside()).range.Contains(entry);
}

bool FollowsPltPush(const UnwindData& data, CodePlace place) {
  const Arch& arch = data.arch();
  const std::string push = BytesOfCode(arch.plt.push);
  const std::string before = data.ReadCodeBefore(place.link_address, arch.plt.most_bytes_after_push);
  for (size_t offset = 0; offset < before.size(); offset += arch.instruction_alignment_bytes) {
    if (before.compare(offset, push.size(), push) == 0) return true;
  }
  return false;
}

CompactRule PltRule(const UnwindData& data, CodePlace place) {
  const PltLayout& plt = data.arch().plt;
  if (place.is_return) return {};  // A stub makes no calls.
  if (plt.most_pushed_words != 0) return CompactRule::Derived(CompactRule::Kind::kLazyStub);

  CompactRule rule = CompactRule::Derived(CompactRule::Kind::kFromSp);
  if (FollowsPltPush(data, place)) rule.cfa_offset = plt.pushed_bytes;
  return rule;
}

// Weighs the evidence about one place in an ordinary function, from the most certain to the least.
class RuleDeriver {
 public:
  RuleDeriver(UnwindModule& module, CodePlace place)
      : module_(module),
        place_(place),
        paths_(module),
        function_(module.FunctionAround(place.inside()).range),
        call_(place.is_return ? module.CallBefore(place.link_address) : CallSite()) {}

  CompactRule Derive() {
    const bool lacks_call = place_.is_return && !call_.may_be_call();
    if (lacks_call && StartsFunction()) return CompactRule::Derived(Kind::kFibreStart);

    const WaysOut ways_out = paths_.FindWaysOut(place_);
    if (ways_out.by_return.is_derived) return UnlessOfNextFunction(ways_out.by_return);
    if (IsInEntryCode(module_.data(), place_)) return CompactRule::Derived(Kind::kOutermost);
    if (lacks_call && !ways_out.may_go_on) return CompactRule::Derived(Kind::kFibreStart);
    return DeriveWithoutReturn(ways_out);
  }

 private:
  using Kind = CompactRule::Kind;

  // Code that is built small has no padding, so a path runs from a call that never returns right into the
  // next function. If that has no frame, the caller seems to have none either.
  CompactRule UnlessOfNextFunction(const CompactRule& by_return) {
    if (function_.Contains(place_.inside()) || !IsAsJustCalled(by_return, module_.arch())) return by_return;
    const CompactRule by_start = paths_.RuleFromStartAfterReturn(place_);
    return by_start.is_derived ? by_start : by_return;
  }

  CompactRule DeriveWithoutReturn(const WaysOut& ways_out) {
    // The code that starts a thread or a fibre calls its function through a pointer, and then exits or traps.
    // It keeps no return address.
    const bool may_start_thread = call_.may_be_indirect && !ways_out.may_go_on;

    if (function_.Contains(place_.inside())) {
      const WayIn way_in = paths_.FindWayIn(function_.start, place_);
      if (may_start_thread && way_in.has_no_frame) return CompactRule::Derived(Kind::kOutermost);
      if (way_in.rule.is_derived) return way_in.rule;
    }

    const CompactRule by_prologue = paths_.RuleFromPrologue(place_);
    if (by_prologue.is_derived) return by_prologue;
    if (ways_out.by_tail_call.is_derived) return ways_out.by_tail_call;

    const bool starts_thread = may_start_thread && !ways_out.makes_calls && HasClearedFramePointer();
    return starts_thread ? CompactRule::Derived(Kind::kOutermost) : paths_.RuleFromStartAfterReturn(place_);
  }

  bool StartsFunction() {
    return module_.FunctionAround(place_.link_address).range.start == place_.link_address;
  }

  bool HasClearedFramePointer() const {
    constexpr uint64_t kMostBytesBefore = 32;  // Enough to set up the arguments of the call.
    const std::string before = module_.data().ReadCodeBefore(place_.link_address, kMostBytesBefore);
    return before.find(BytesOfCode(module_.arch().clear_frame_pointer)) != std::string::npos;
  }

  UnwindModule& module_;
  const CodePlace place_;
  CodePaths paths_;
  const AddressRange function_;  // Empty if it is not known.
  const CallSite call_;          // What ends at the place, if that is a return address.
};

}  // namespace

bool IsInSignalTrampoline(const UnwindData& data, CodePlace place) {
  const SignalFrameLayout& frame = data.arch().signal_frame;
  const std::string trampoline = BytesOfCode(frame.trampoline);
  const auto starts_at = [&](uint64_t link_address) {
    return data.ReadCode(link_address, trampoline.size()) == trampoline;
  };
  if (starts_at(place.link_address)) return true;
  if (place.is_return) return false;

  // The thread may be between the two instructions, or in the system call.
  return starts_at(place.link_address - frame.first_instruction_bytes) ||
         starts_at(place.link_address - trampoline.size());
}

CompactRule DeriveRule(UnwindModule& module, CodePlace place) {
  const UnwindData& data = module.data();
  if (IsInSignalTrampoline(data, place)) return CompactRule::Derived(CompactRule::Kind::kSignalReturn);
  if (data.layout().FindPlt(place.inside()) != nullptr) return PltRule(data, place);
  return RuleDeriver(module, place).Derive();
}

}  // namespace xprof
