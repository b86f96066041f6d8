#include "target/unwind/checked_steps.h"

#include "target/unwind/derived_rules.h"
#include "target/unwind/frame_record.h"

namespace xprof {
namespace {

// Whether a function could return there: a call ends there, or a signal trampoline or a fibre starts there.
// Any address of code that cannot be read passes.
bool IsReturnAddress(const Cursor& cursor, uint64_t address) {
  const ResolvedAddress caller = cursor.CallerAt(address);
  if (caller.module == nullptr) return caller.is_code;
  if (caller.call().may_be_call()) return true;
  if (IsInSignalTrampoline(caller.module->data(), caller.place)) return true;
  return caller.rule_at_return().kind == CompactRule::Kind::kFibreStart;
}

Step StepByFrameRecord(Cursor& cursor) {
  if (!HasLikelyFramePointer(cursor)) return Step::kUnknownCode;

  FrameRecordWords record;
  if (!ReadFrameRecord(cursor, record)) return Step::kFailed;
  if (record.caller_fp == 0 && record.return_address == 0) return Step::kOutermost;
  if (!IsReturnAddress(cursor, record.return_address)) return Step::kUnknownCode;
  return FollowFrameRecord(cursor, record);
}

// The words that lazy binding pushes are an index and a pointer to data, so they are no return addresses.
Step StepOutOfLazyStub(Cursor& cursor) {
  for (uint64_t pushed = 0; pushed <= cursor.arch.plt.most_pushed_words; ++pushed) {
    const uint64_t slot = cursor.sp() + pushed * cursor.arch.word_bytes;
    uint64_t word = 0;
    if (!cursor.memory.Read(slot, word)) return Step::kFailed;
    if (IsReturnAddress(cursor, word)) {
      cursor.ReturnFromSlot(word, slot);
      return Step::kCalled;
    }
  }
  return Step::kUnknownCode;
}

Step StepByCheckedCfa(Cursor& cursor, const CompactRule& rule) {
  if (rule.kind == CompactRule::Kind::kFromFp && !HasLikelyFramePointer(cursor)) return Step::kUnknownCode;

  const Registers callee = cursor.registers;
  const bool was_sp_exact = cursor.sp_is_exact;
  if (cursor.Apply(rule) == Step::kFailed) return Step::kFailed;
  if (IsReturnAddress(cursor, cursor.registers.pc)) return Step::kCalled;

  // An empty frame record ends a chain.
  const bool found_empty_record = rule.fp_slot != 0 && cursor.registers.pc == 0 && cursor.fp() == 0;
  if (found_empty_record && was_sp_exact) return Step::kOutermost;

  cursor.registers = callee;
  cursor.sp_is_exact = was_sp_exact;
  return Step::kUnknownCode;
}

}  // namespace

Step StepByCheckedRule(Cursor& cursor, const CompactRule& rule) {
  if (rule.kind == CompactRule::Kind::kFrameRecord) return StepByFrameRecord(cursor);
  if (rule.kind == CompactRule::Kind::kLazyStub) return StepOutOfLazyStub(cursor);
  return StepByCheckedCfa(cursor, rule);
}

Step StepOutOfSignalTrampoline(Cursor& cursor) {
  const SignalFrameLayout& layout = cursor.arch.signal_frame;
  const uint64_t frame = cursor.sp();

  uint64_t slot = frame + layout.registers_offset;
  for (const unsigned number : layout.saved_registers) {
    uint64_t value = 0;
    if (!cursor.memory.Read(slot, value)) return Step::kFailed;
    cursor.registers.Set(number, value);
    slot += cursor.arch.word_bytes;
  }
  cursor.sp_is_exact = true;

  if (!cursor.memory.Read(frame + layout.pc_offset, cursor.registers.pc)) return Step::kFailed;
  return Step::kInterrupted;
}

}  // namespace xprof
