#include "target/unwind/row_step.h"

#include "target/unwind/cfi_row.h"
#include "target/unwind/checked_steps.h"
#include "target/unwind/dwarf_expression.h"

namespace xprof {
namespace {

ExpressionContext ContextAt(const Cursor& cursor) { return {cursor.arch, cursor.registers, cursor.memory}; }

bool ComputeCfa(Cursor& cursor, const CfiRow& row, uint64_t& cfa) {
  Registers& registers = cursor.registers;
  // The expression for a PLT reads the program counter from this column.
  if (!cursor.arch.has_link_register) registers.Set(cursor.roles.return_address, registers.pc);

  if (!row.cfa_expression.empty()) return EvaluateCfaExpression(row.cfa_expression, ContextAt(cursor), cfa);
  if (!registers.Has(row.cfa_register)) return false;
  cfa = AddOffset(registers.values[row.cfa_register], row.cfa_offset);
  return true;
}

// Gives the caller's value of a register, or the address at which that is saved.
bool EvaluateRule(const Cursor& cursor, const RegisterRule& rule, uint64_t cfa, uint64_t& result) {
  using Kind = RegisterRule::Kind;
  switch (rule.kind) {
    case Kind::kAtOffset:
    case Kind::kIsOffset:
      result = AddOffset(cfa, rule.number);
      return true;
    case Kind::kAtExpression:
    case Kind::kIsExpression:
      return EvaluateRegisterExpression(rule.expression, ContextAt(cursor), cfa, result);
    case Kind::kInRegister: {
      const auto source = static_cast<uint64_t>(rule.number);
      if (!cursor.registers.Has(source)) return false;
      result = cursor.registers.values[source];
      return true;
    }
    default:
      return false;
  }
}

void RecoverRegister(Cursor& cursor, const RegisterRule& rule, uint64_t cfa, unsigned number,
                     Registers& caller) {
  if (rule.is_unchanged()) return;

  uint64_t value = 0;
  bool is_known = EvaluateRule(cursor, rule, cfa, value);
  const bool is_saved =
      rule.kind == RegisterRule::Kind::kAtOffset || rule.kind == RegisterRule::Kind::kAtExpression;
  if (is_known && is_saved) {
    const uint64_t slot = value;
    if (cursor.IsPopped(slot) && number != cursor.roles.return_address) return;
    is_known = cursor.memory.Read(slot, value);
  }

  if (is_known) {
    caller.Set(number, value);
  } else {
    caller.Forget(number);
  }
}

Step ApplyRow(Cursor& cursor, const CfiRow& row, uint64_t cfa) {
  Registers caller = cursor.registers;
  caller.Set(cursor.roles.sp, cfa);
  for (unsigned number = 0; number < kRegisterCount; ++number) {
    RecoverRegister(cursor, row.rules[number], cfa, number, caller);
  }
  if (!caller.Has(row.return_register) || !caller.Has(cursor.roles.sp)) return Step::kFailed;

  caller.pc = caller.values[row.return_register];
  // The call has overwritten the caller's link register, but a signal has not.
  if (!row.is_signal_frame) caller.Forget(cursor.roles.return_address);
  cursor.registers = caller;
  cursor.sp_is_exact = true;
  return row.is_signal_frame ? Step::kInterrupted : Step::kCalled;
}

// The link register or a frame record may lead on without the size of the frame.
Step StepWithoutCfa(Cursor& cursor, const CfiRow& row, const ResolvedAddress& here) {
  const unsigned link = cursor.roles.return_address;
  if (row.rules[cursor.roles.fp].is_unchanged()) {
    if (!row.rules[link].is_unchanged() || !cursor.registers.Has(link)) return Step::kUnknownCode;
    cursor.ReturnByLinkRegister();
    return Step::kCalled;
  }
  if (!here.module->HasSetFramePointer(here.place)) return Step::kUnknownCode;
  return StepByCheckedRule(cursor, {CompactRule::Kind::kFrameRecord});
}

bool MayLackVectorLength(const Cursor& cursor, const CfiRow& row) {
  const bool has_scalable_vectors = cursor.arch.vector_length.dwarf_number != kNoRegister;
  return has_scalable_vectors && !row.cfa_expression.empty() && cursor.registers.vector_granules == 0;
}

}  // namespace

Step StepByRow(Cursor& cursor, const ResolvedAddress& here) {
  CfiRow row;
  if (!here.module->data().FindRow(here.place.inside(), row)) return Step::kFailed;

  const bool lacks_sp = !cursor.sp_is_exact && row.cfa_register != cursor.roles.fp && !row.is_signal_frame;
  uint64_t cfa = 0;
  if (!lacks_sp && ComputeCfa(cursor, row, cfa)) {
    const Step step = ApplyRow(cursor, row, cfa);
    if (step != Step::kFailed) return step;
  } else if (MayLackVectorLength(cursor, row)) {
    cursor.lacked_vector_length = true;
    return StepWithoutCfa(cursor, row, here);
  } else if (lacks_sp) {
    return StepWithoutCfa(cursor, row, here);
  }

  const bool may_lack_register = cursor.has_dropped_registers && !cursor.memory.missed();
  return may_lack_register ? Step::kNeedsFullRows : Step::kFailed;
}

}  // namespace xprof
