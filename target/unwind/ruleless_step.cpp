#include "target/unwind/ruleless_step.h"

#include "target/unwind/frame_record.h"

namespace xprof {
namespace {

// Tries each way to find one frame's caller, from the most certain to the least. A method whose name starts
// with "Return" moves the cursor to the caller if it gives true.
class RulelessStep {
 public:
  explicit RulelessStep(Cursor& cursor)
      : cursor_(cursor), word_bytes_(cursor.arch.word_bytes), here_(cursor.Here()) {}

  Step Take() {
    const bool has_record = HasLikelyFramePointer(cursor_);
    FrameRecordWords record;
    const bool is_record_at_hand = has_record && ReadFrameRecord(cursor_, record);
    ResolvedAddress recorded_caller;
    if (is_record_at_hand) recorded_caller = cursor_.CallerAt(record.return_address);
    const bool can_follow_record = MayHaveCalledUs(recorded_caller);

    if (IsCallerInLinkRegister(record)) {
      if (!is_generated()) return Step::kUnknownCode;
      cursor_.ReturnByLinkRegister();
      return Step::kCalled;
    }
    if (can_follow_record && IsWithinRuntime(recorded_caller)) return FollowFrameRecord(cursor_, record);
    if (ReturnByTopOfStack()) return Step::kCalled;
    if (has_record && !MayHideCaller()) {
      if (can_follow_record) return FollowFrameRecord(cursor_, record);
      if (!is_record_at_hand) return Step::kFailed;
    }
    if (ReturnByProvenCall()) return Step::kCalled;
    if (ReturnToEntryCode()) return Step::kCalled;
    return Step::kUnknownCode;
  }

 private:
  // Code in a file that cannot be read counts as generated too.
  bool is_generated() const { return here_.module == nullptr; }

  uint64_t SlotAt(uint64_t index) const { return cursor_.sp() + index * word_bytes_; }

  // The call may lead here directly, through a pointer or a stub, or through tail calls.
  bool MayHaveCalledUs(const ResolvedAddress& caller) const {
    if (caller.module == nullptr) return caller.is_code;

    const CallSite call = caller.call();
    if (call.may_be_indirect) return true;
    if (!call.may_be_direct) return false;

    // In another binary no path finds this place, so only an indirect jump can lead here.
    const CodePlace place = caller.module == here_.module ? here_.place : CodePlace{};
    const WayIn way = caller.module->WayFrom(caller.direct_callee(), place);
    return way.is_found || way.may_exist;
  }

  // A word that points into generated code cannot be told from data, and JIT frames are full of such words.
  bool MayBeSkippedCaller(uint64_t word) const {
    const ResolvedAddress caller = cursor_.CallerAt(word);
    if (is_generated() && caller.module == nullptr) return false;
    return MayHaveCalledUs(caller);
  }

  // A runtime that keeps frame pointers keeps them in all the code that it generates, and in its own
  // assembly, which has no unwind data.
  bool IsWithinRuntime(const ResolvedAddress& caller) const {
    if (!is_generated()) return false;
    if (caller.module == nullptr) return true;
    const CompactRule rule = caller.rule_at_return();
    return rule.is_derived || rule.kind == CompactRule::Kind::kMissing;
  }

  // After the function's own calls the link register points back into the function instead.
  bool IsCallerInLinkRegister(const FrameRecordWords& record) const {
    if (!cursor_.arch.has_link_register || !cursor_.registers.Has(cursor_.roles.return_address)) return false;
    const uint64_t mask = cursor_.code_address_mask;
    const bool is_recorded = (cursor_.link() & mask) == (record.return_address & mask);
    return !is_recorded && MayBeSkippedCaller(cursor_.link());
  }

  // Compiled code calls generated code with the stack aligned, so a pushed return address ends at a boundary.
  bool CanHoldReturnAddress(uint64_t slot) const {
    if (cursor_.arch.has_link_register || !is_generated()) return true;
    return ((slot + word_bytes_) & (cursor_.arch.stack_alignment_bytes - 1)) == 0;
  }

  // For generated code that has no frame yet, or has only pushed the frame pointer.
  bool ReturnByTopOfStack() {
    if (cursor_.arch.has_link_register || !cursor_.pc_is_exact || !is_generated()) return false;

    uint64_t slot = cursor_.sp();
    uint64_t word = 0;
    if (!cursor_.memory.Read(slot, word)) return false;
    const bool has_pushed_fp = word == cursor_.fp() && !CanHoldReturnAddress(slot);
    if (has_pushed_fp) {
      slot += word_bytes_;
      if (!cursor_.memory.Read(slot, word)) return false;
    }

    if (!CanHoldReturnAddress(slot) || !MayBeSkippedCaller(word)) return false;
    cursor_.ReturnFromSlot(word, slot);
    return true;
  }

  // If the frame record is a caller's, this function's return address lies below it.
  bool MayHideCaller() const {
    constexpr uint64_t kMostSearchedBytes = 16 << 10;
    const uint64_t record = cursor_.frame_record();
    for (uint64_t slot = cursor_.sp(); slot < record; slot += word_bytes_) {
      uint64_t word = 0;
      if (!cursor_.memory.Read(slot, word)) return false;
      if (slot - cursor_.sp() >= kMostSearchedBytes) return true;
      if (CanHoldReturnAddress(slot) && MayBeSkippedCaller(word)) return true;
    }
    return false;
  }

  // A return address on the stack names the function that was called. It is this frame's, and no leftover, if
  // the way from that function to here puts the return address in that very slot.
  bool ReturnByProvenCall() {
    constexpr uint64_t kMostSearchedWords = 256;
    if (is_generated() || !cursor_.sp_is_exact) return false;

    for (uint64_t index = 0; index < kMostSearchedWords; ++index) {
      uint64_t word = 0;
      if (!cursor_.memory.Peek(SlotAt(index), word)) return false;
      const ResolvedAddress caller = cursor_.CallerAt(word);
      if (caller.module != here_.module || !caller.call().may_be_direct) continue;

      const CompactRule rule = here_.module->WayFrom(caller.direct_callee(), here_.place).rule;
      if (rule.kind != CompactRule::Kind::kFromSp || rule.return_slot == 0) continue;
      const uint64_t return_slot = AddOffset(cursor_.sp(), int64_t{rule.cfa_offset} + rule.return_slot);
      if (return_slot == SlotAt(index)) return cursor_.Apply(rule) == Step::kCalled;
    }
    return false;
  }

  // musl calls main from code that has no frame pointer and never returns. Nothing calls the entry code, so
  // if the next return address on the stack leads there, it is neither stale nor past another frame.
  bool ReturnToEntryCode() {
    constexpr uint64_t kMostSearchedWords = 16;
    if (is_generated()) return false;

    for (uint64_t index = 0; index < kMostSearchedWords; ++index) {
      uint64_t word = 0;
      if (!cursor_.memory.Peek(SlotAt(index), word)) return false;
      const ResolvedAddress caller = cursor_.CallerAt(word);
      if (!caller.is_code) continue;
      if (caller.module == nullptr) return false;
      if (!caller.call().may_be_call()) continue;

      const CompactRule rule = caller.rule_at_return();
      const bool is_entry_code = rule.is_derived && rule.kind == CompactRule::Kind::kOutermost;
      if (is_entry_code) cursor_.ReturnFromSlot(word, SlotAt(index));
      return is_entry_code;
    }
    return false;
  }

  Cursor& cursor_;
  const uint64_t word_bytes_;
  const ResolvedAddress here_;
};

}  // namespace

Step StepWithoutRule(Cursor& cursor) { return RulelessStep(cursor).Take(); }

}  // namespace xprof
