#include "target/unwind/path_rules.h"

namespace xprof {
namespace {

constexpr int64_t kLargestFrameBytes = INT32_MAX / 2;  // So that sums of two offsets fit too.

// Offsets from the CFA, with zero for a value that is in its register.
struct SavedSlots {
  int64_t return_address = 0;
  int64_t fp = 0;
};

bool IsSlotInFrame(int64_t slot) { return slot <= 0 && slot >= -kLargestFrameBytes; }

CompactRule RuleIfPlausible(FrameRegister base, int64_t cfa_offset, const SavedSlots& slots) {
  if (cfa_offset < 0 || cfa_offset > kLargestFrameBytes) return {};
  if (!IsSlotInFrame(slots.return_address) || !IsSlotInFrame(slots.fp)) return {};

  const bool is_from_sp = base == FrameRegister::kSp;
  CompactRule rule =
      CompactRule::Derived(is_from_sp ? CompactRule::Kind::kFromSp : CompactRule::Kind::kFromFp);
  rule.cfa_offset = static_cast<int32_t>(cfa_offset);
  rule.return_slot = static_cast<int32_t>(slots.return_address);
  rule.fp_slot = static_cast<int32_t>(slots.fp);
  return rule;
}

// What a return does where there is no link register.
FrameInstruction PopOfReturnAddress(const Arch& arch) {
  FrameInstruction pop;
  pop.Load(FrameRegister::kLink, FrameRegister::kSp, /*offset=*/0);
  pop.Move(FrameRegister::kSp, FrameRegister::kSp, arch.call_pushed_bytes());
  return pop;
}

// Where the value that a register has at an exit came from. False unless the register is unchanged, or was
// loaded from the frame.
bool FindRestoredSlot(const Arch& arch, const SymbolicValue& value, FrameRegister name,
                      const SymbolicValue& cfa, int64_t& slot) {
  if (value.IsFirstValueOf(name)) return true;
  slot = value.offset - cfa.offset;
  const int64_t lowest_offset = cfa.origin == FrameRegister::kFp ? arch.frame_record.offset_from_fp : 0;
  return value.IsWordFrom(cfa.origin) && value.offset >= lowest_offset && slot < 0;
}

bool HasFrameRecord(const Arch& arch, const FrameState& state) {
  SymbolicValue record = state.fp();
  record.offset += arch.frame_record.offset_from_fp;
  return record.IsAddressFrom(FrameRegister::kSp) && record == state.saved_fp_at();
}

}  // namespace

CompactRule RuleAtStartOfPath(const Arch& arch, const CodePath& path) {
  FrameState state = path.state;
  if (!arch.has_link_register) {
    // A function nearly always has a frame while it calls. If the path returns without removing one, it has
    // probably run from a call that never returns into the next function.
    const bool is_level_with_call = state.sp() == path.highest_sp_at_call;
    if (path.may_have_left_function && is_level_with_call) return {};
    state.Apply(PopOfReturnAddress(arch));
  }

  const SymbolicValue& cfa = state.sp();
  if (!cfa.IsAddress()) return {};
  SavedSlots slots;
  if (!FindRestoredSlot(arch, state.link(), FrameRegister::kLink, cfa, slots.return_address)) return {};
  if (!FindRestoredSlot(arch, state.fp(), FrameRegister::kFp, cfa, slots.fp)) return {};
  return RuleIfPlausible(cfa.origin, cfa.offset, slots);
}

CompactRule RuleAtEndOfPath(const Arch& arch, const FrameState& state) {
  const int64_t cfa = arch.call_pushed_bytes();  // Like the state's offsets, it counts from sp at the entry.

  SavedSlots slots;
  if (!arch.has_link_register) {
    slots.return_address = -cfa;
  } else if (!state.link().IsFirstValueOf(FrameRegister::kLink)) {
    if (!state.saved_link_at().IsAddressFrom(FrameRegister::kSp)) return {};
    slots.return_address = state.saved_link_at().offset - cfa;
  }
  if (!state.fp().IsFirstValueOf(FrameRegister::kFp)) {
    if (!state.saved_fp_at().IsAddressFrom(FrameRegister::kSp)) return {};
    slots.fp = state.saved_fp_at().offset - cfa;
  }

  // The frame pointer is the better base, since it holds even where a loop moves the stack pointer.
  if (HasFrameRecord(arch, state)) return RuleIfPlausible(FrameRegister::kFp, cfa - state.fp().offset, slots);
  if (!state.sp().IsAddressFrom(FrameRegister::kSp) || state.sp().offset > 0) return {};
  return RuleIfPlausible(FrameRegister::kSp, cfa - state.sp().offset, slots);
}

}  // namespace xprof
