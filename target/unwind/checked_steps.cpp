#include "target/unwind/checked_steps.h"

#include "target/unwind/derived_rules.h"

namespace xprof {
namespace {

struct FrameRecordWords {
  uint64_t caller_fp = 0;
  uint64_t return_address = 0;
};

bool HasLikelyFramePointer(const Cursor& cursor) {
  constexpr uint64_t kLargestLikelyFrame = 16 << 20;
  return cursor.registers.Has(cursor.roles.fp) && cursor.fp() % 8 == 0 &&
         cursor.fp() - cursor.sp() < kLargestLikelyFrame;
}

bool ReadFrameRecord(Cursor& cursor, FrameRecordWords& record) {
  return cursor.memory.Read(cursor.fp(), record.caller_fp) &&
         cursor.memory.Read(cursor.fp() + 8, record.return_address);
}

Step FollowFrameRecord(Cursor& cursor, const FrameRecordWords& record) {
  cursor.ReturnTo(record.return_address, cursor.fp() + 16);
  cursor.registers.Set(cursor.roles.fp, record.caller_fp);
  cursor.sp_is_exact = cursor.is_x86();
  return Step::kCalled;
}

Step StepByFrameRecord(Cursor& cursor) {
  FrameRecordWords record;
  if (!HasLikelyFramePointer(cursor)) return Step::kUnknownCode;
  if (!ReadFrameRecord(cursor, record)) return Step::kFailed;
  if (record.caller_fp == 0 && record.return_address == 0) return Step::kOutermost;
  if (!IsReturnAddress(cursor, record.return_address)) return Step::kUnknownCode;
  return FollowFrameRecord(cursor, record);
}

// The words that lazy binding pushes are an index and a pointer to data.
Step StepOutOfLazyStub(Cursor& cursor) {
  constexpr uint64_t kMostPushedWords = 2;
  for (uint64_t pushed = 0; pushed <= kMostPushedWords; ++pushed) {
    const uint64_t slot = cursor.sp() + 8 * pushed;
    uint64_t word = 0;
    if (!cursor.memory.Read(slot, word)) return Step::kFailed;
    if (!IsReturnAddress(cursor, word)) continue;
    cursor.ReturnTo(word, slot + 8);
    return Step::kCalled;
  }
  return Step::kUnknownCode;
}

class RulelessStep {
 public:
  explicit RulelessStep(Cursor& cursor) : cursor_(cursor), here_(cursor.Here()) {}

  Step Take() {
    const bool has_record = HasLikelyFramePointer(cursor_);
    FrameRecordWords record;
    const bool is_record_at_hand = has_record && ReadFrameRecord(cursor_, record);
    const CodeSpot recorded_caller = is_record_at_hand ? cursor_.CallerAt(record.return_address) : CodeSpot();
    const bool can_follow = MayHaveCalledUs(recorded_caller);

    if (IsCallerInLinkRegister(record)) return is_generated() ? ReturnByLinkRegister() : Step::kUnknownCode;
    if (can_follow && IsWithinRuntime(recorded_caller)) return FollowFrameRecord(cursor_, record);
    if (ReturnByTopOfStack()) return Step::kCalled;
    if (has_record && !MayHideCaller()) {
      if (can_follow) return FollowFrameRecord(cursor_, record);
      if (!is_record_at_hand) return Step::kFailed;
    }
    return ReturnByProvenCall() || ReturnToEntryCode() ? Step::kCalled : Step::kUnknownCode;
  }

 private:
  // Or in a file that cannot be read.
  bool is_generated() const { return here_.module == nullptr; }

  // Directly, through a pointer or a stub, or through tail calls.
  bool MayHaveCalledUs(const CodeSpot& caller) const {
    if (caller.module == nullptr) return caller.is_code;
    const CallSite call = caller.call();
    if (call.may_be_indirect) return true;
    if (!call.may_be_direct) return false;
    const CodePlace place = caller.module == here_.module ? here_.place : CodePlace{};
    const WayIn way = caller.module->WayFrom(caller.direct_callee(), place);
    return way.is_found || way.may_exist;
  }

  // A word that points into generated code cannot be told from data, and JIT frames are full of such words.
  bool MayBeSkippedCaller(uint64_t word) const {
    const CodeSpot caller = cursor_.CallerAt(word);
    return !(is_generated() && caller.module == nullptr) && MayHaveCalledUs(caller);
  }

  // A runtime that keeps frame pointers keeps them in all the code that it generates, and in its own
  // assembly.
  bool IsWithinRuntime(const CodeSpot& caller) const {
    if (!is_generated()) return false;
    if (caller.module == nullptr) return true;
    const CompactRule rule = caller.module->RuleAtReturn(caller.file_offset);
    return rule.is_derived || rule.kind == CompactRule::Kind::kMissing;
  }

  // After the function's own calls the link register points back into it.
  bool IsCallerInLinkRegister(const FrameRecordWords& record) const {
    if (cursor_.is_x86() || !cursor_.registers.Has(cursor_.roles.return_address)) return false;
    const uint64_t link = cursor_.registers.values[cursor_.roles.return_address];
    const bool is_recorded = ((link ^ record.return_address) & cursor_.target.code_address_mask) == 0;
    return !is_recorded && MayBeSkippedCaller(link);
  }

  Step ReturnByLinkRegister() {
    cursor_.ReturnTo(cursor_.registers.values[cursor_.roles.return_address], cursor_.sp());
    cursor_.sp_is_exact = false;
    return Step::kCalled;
  }

  // Compiled code calls with the stack aligned to 16 bytes.
  bool CanHoldReturnAddress(uint64_t slot) const {
    return !cursor_.is_x86() || !is_generated() || slot % 16 == 8;
  }

  // Generated x86-64 code that has no frame yet, or has only pushed the frame pointer.
  bool ReturnByTopOfStack() {
    if (!cursor_.is_x86() || !cursor_.pc_is_exact || !is_generated()) return false;
    uint64_t slot = cursor_.sp();
    uint64_t word = 0;
    if (!cursor_.memory.Read(slot, word)) return false;
    if (word == cursor_.fp() && !CanHoldReturnAddress(slot)) {
      slot += 8;
      if (!cursor_.memory.Read(slot, word)) return false;
    }
    if (!CanHoldReturnAddress(slot) || !MayBeSkippedCaller(word)) return false;
    cursor_.ReturnTo(word, slot + 8);
    return true;
  }

  // If the frame record is a caller's, this function's return address lies below it.
  bool MayHideCaller() const {
    constexpr uint64_t kMostSearchedBytes = 16 << 10;
    uint64_t word = 0;
    for (uint64_t slot = cursor_.sp(); slot < cursor_.fp() && cursor_.memory.Read(slot, word); slot += 8) {
      if (slot - cursor_.sp() >= kMostSearchedBytes) return true;
      if (CanHoldReturnAddress(slot) && MayBeSkippedCaller(word)) return true;
    }
    return false;
  }

  // A return address on the stack names the function that was called. It is this frame's, and no leftover, if
  // the way from that function to here puts the return address in that very slot.
  bool ReturnByProvenCall() {
    constexpr uint64_t kMostWords = 256;
    if (is_generated() || !cursor_.sp_is_exact) return false;
    for (uint64_t index = 0; index < kMostWords; ++index) {
      const uint64_t slot = cursor_.sp() + 8 * index;
      uint64_t word = 0;
      if (!cursor_.memory.Peek(slot, word)) return false;
      const CodeSpot caller = cursor_.CallerAt(word);
      if (caller.module != here_.module || !caller.call().may_be_direct) continue;
      const CompactRule rule = here_.module->WayFrom(caller.direct_callee(), here_.place).rule;
      if (rule.kind != CompactRule::Kind::kFromSp || rule.return_slot == 0) continue;
      if (Plus(cursor_.sp(), int64_t{rule.cfa_offset} + rule.return_slot) == slot)
        return cursor_.Apply(rule) == Step::kCalled;
    }
    return false;
  }

  // musl calls main from code that has no frame pointer and never returns. The entry code is called from
  // nowhere, so if the next return address on the stack leads there, it is neither stale nor past another
  // frame.
  bool ReturnToEntryCode() {
    constexpr uint64_t kMostWords = 16;
    uint64_t word = 0;
    for (uint64_t index = 0; index < kMostWords && !is_generated(); ++index) {
      const uint64_t slot = cursor_.sp() + 8 * index;
      if (!cursor_.memory.Peek(slot, word)) return false;
      const CodeSpot caller = cursor_.CallerAt(word);
      if (!caller.is_code) continue;
      if (caller.module == nullptr) return false;
      if (!caller.call().may_be_call()) continue;
      const CompactRule rule = caller.module->RuleAtReturn(caller.file_offset);
      if (!rule.is_derived || rule.kind != CompactRule::Kind::kOutermost) return false;
      cursor_.ReturnTo(word, slot + 8);
      return true;
    }
    return false;
  }

  Cursor& cursor_;
  const CodeSpot here_;
};

}  // namespace

bool IsReturnAddress(const Cursor& cursor, uint64_t address) {
  const CodeSpot caller = cursor.CallerAt(address);
  if (caller.module == nullptr) return caller.is_code;
  return caller.call().may_be_call() || IsInSignalTrampoline(*caller.module, caller.place) ||
         caller.module->RuleAtReturn(caller.file_offset).kind == CompactRule::Kind::kPlanted;
}

Step StepByCheckedRule(Cursor& cursor, const CompactRule& rule) {
  if (rule.kind == CompactRule::Kind::kFrameRecord) return StepByFrameRecord(cursor);
  if (rule.kind == CompactRule::Kind::kLazyStub) return StepOutOfLazyStub(cursor);
  if (rule.kind == CompactRule::Kind::kFromFp && !HasLikelyFramePointer(cursor)) return Step::kUnknownCode;
  const Registers callee = cursor.registers;
  const bool was_sp_exact = cursor.sp_is_exact;
  if (cursor.Apply(rule) == Step::kFailed) return Step::kFailed;
  if (IsReturnAddress(cursor, cursor.registers.pc)) return Step::kCalled;
  // An empty frame record ends a chain.
  if (cursor.registers.pc == 0 && rule.fp_slot != 0 && cursor.fp() == 0 && was_sp_exact)
    return Step::kOutermost;
  cursor.registers = callee;
  cursor.sp_is_exact = was_sp_exact;
  return Step::kUnknownCode;
}

// The layouts are those of the kernel's struct rt_sigframe and struct sigcontext.
Step StepOutOfSignalTrampoline(Cursor& cursor) {
  constexpr unsigned kX86Order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};
  constexpr uint64_t kX86FirstRegister = 40;
  constexpr uint64_t kAarch64FirstRegister = 128 + 176 + 8;
  const unsigned count = cursor.is_x86() ? 16 : 32;
  uint64_t slot = cursor.sp() + (cursor.is_x86() ? kX86FirstRegister : kAarch64FirstRegister);
  for (unsigned index = 0; index < count; ++index, slot += 8) {
    uint64_t value = 0;
    if (!cursor.memory.Read(slot, value)) return Step::kFailed;
    cursor.registers.Set(cursor.is_x86() ? kX86Order[index] : index, value);
  }
  cursor.sp_is_exact = true;
  return cursor.memory.Read(slot, cursor.registers.pc) ? Step::kInterrupted : Step::kFailed;
}

Step StepWithoutRule(Cursor& cursor) { return RulelessStep(cursor).Take(); }

}  // namespace xprof
