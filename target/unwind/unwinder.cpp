#include "target/unwind/unwinder.h"

#include <algorithm>

#include "target/unwind/dwarf_expression.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/without_rules.h"

namespace xprof {
namespace {

// Only a loop among corrupt frames gets here: each real frame takes at least 8 bytes of stack.
constexpr size_t kMaxFrames = size_t{1} << 21;
// Signal frames, and frames that read no further up the stack, could go round without using it up.
constexpr size_t kMaxUnprovenFrames = 1024;

uint64_t Plus(uint64_t address, int64_t offset) { return address + static_cast<uint64_t>(offset); }

// One walk up a stack. Compact rules keep only sp and fp, which is enough for almost every stack; a walk that
// then needs another register is done again with full rows.
class Walk {
 public:
  Walk(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code,
       bool full_rows)
      : target_(target),
        roles_(RolesOf(target.architecture)),
        registers_(registers),
        memory_(memory),
        code_(code),
        full_rows_(full_rows) {}

  StackEnd Run(std::vector<Frame>& frames) {
    uint64_t highest_read = 0;  // Since the last signal frame.
    for (size_t depth = 0, unproven = 0; depth < kMaxFrames && unproven < kMaxUnprovenFrames; ++depth) {
      // A return address may lie just past the end of the calling function.
      const uint64_t inside = registers_.pc - (exact_ ? 0 : 1);
      if (!region_.Contains(inside) && !code_.Find(inside, region_)) {
        if (depth == 0) frames.push_back({registers_.pc, kUnmappedImage, false});
        return StackEnd::kBadFrame;
      }
      frames.push_back({region_.OffsetOf(registers_.pc), region_.image, !exact_});
      const uint64_t callee_sp = registers_.values[roles_.sp];
      const bool callee_exact = exact_;
      const Step step = StepOut(region_.OffsetOf(inside));
      if (step == Step::kInterrupted || memory_.last_read() <= highest_read) ++unproven;
      highest_read = step == Step::kInterrupted ? 0 : std::max(highest_read, memory_.last_read());
      if (step == Step::kPlanted) frames.back().is_return = false;
      if (step == Step::kOutermost || step == Step::kPlanted) return StackEnd::kComplete;
      if (step == Step::kUnknownCode) return StackEnd::kNoUnwindInfo;
      if (step == Step::kFailed) return memory_.missed() ? StackEnd::kCopyExhausted : StackEnd::kBadFrame;

      exact_ = step == Step::kInterrupted;
      if (exact_) frames.back().is_return = false;  // Nothing called the signal trampoline.
      registers_.pc &= target_.code_address_mask;
      if (registers_.pc == 0) return StackEnd::kComplete;
      // A signal handler may run on another stack, and only an innermost function can do without a frame.
      const uint64_t sp = registers_.values[roles_.sp];
      if (!exact_ && (sp < callee_sp || (sp == callee_sp && !callee_exact))) return StackEnd::kBadFrame;
    }
    return StackEnd::kBadFrame;
  }

  bool needs_full_rows() const { return needs_full_rows_; }

 private:
  Step StepOut(uint64_t offset) {
    const CompactRule rule = region_.module != nullptr ? region_.module->RuleAt(offset) : CompactRule();
    if (rule.kind == CompactRule::Kind::kOutermost) return Step::kOutermost;
    if (rule.kind == CompactRule::Kind::kMissing) {
      return StepWithoutRules(target_, code_, region_, exact_, memory_, registers_);
    }
    if (rule.kind != CompactRule::Kind::kNeedsFullRow && !full_rows_) return ApplyCompact(rule);
    CfiRow row;
    const Step step = region_.module->RowAt(offset, row) ? ApplyRow(row) : Step::kFailed;
    needs_full_rows_ = step == Step::kFailed && dropped_registers_ && !memory_.missed();
    return step;
  }

  // In an epilogue the rules still name the slots that were popped. Those lie below sp, where nothing is
  // copied, and the register already holds the value.
  bool IsPopped(uint64_t slot) const { return exact_ && slot < registers_.values[roles_.sp]; }

  Step ApplyCompact(const CompactRule& rule) {
    const unsigned base = rule.kind == CompactRule::Kind::kFromSp ? roles_.sp : roles_.fp;
    if (!registers_.Has(base)) return Step::kFailed;
    const uint64_t cfa = Plus(registers_.values[base], rule.cfa_offset);
    if (rule.return_slot == 0) {
      if (!registers_.Has(roles_.return_address)) return Step::kFailed;
      registers_.pc = registers_.values[roles_.return_address];
    } else if (!memory_.Read(Plus(cfa, rule.return_slot), registers_.pc)) {
      return Step::kFailed;
    }
    registers_.known &= uint32_t{1} << roles_.fp;
    dropped_registers_ = true;
    const uint64_t fp_slot = Plus(cfa, rule.fp_slot);
    if (rule.fp_slot != 0 && !IsPopped(fp_slot)) {
      uint64_t fp = 0;
      if (!memory_.Read(fp_slot, fp)) return Step::kFailed;
      registers_.Set(roles_.fp, fp);
    }
    registers_.Set(roles_.sp, cfa);
    return Step::kCalled;
  }

  Step ApplyRow(const CfiRow& row) {
    const bool has_link_register = target_.architecture == Architecture::kAarch64;
    if (!has_link_register) registers_.Set(roles_.return_address, registers_.pc);
    uint64_t cfa = 0;
    if (!row.cfa_expression.empty()) {
      if (!EvaluateExpression(row.cfa_expression, registers_, memory_, nullptr, cfa)) return Step::kFailed;
    } else if (registers_.Has(row.cfa_register)) {
      cfa = Plus(registers_.values[row.cfa_register], row.cfa_offset);
    } else {
      return Step::kFailed;
    }
    Registers caller = registers_;
    caller.Set(roles_.sp, cfa);
    for (unsigned number = 0; number < kRegisterCount; ++number)
      Recover(row.rules[number], cfa, number, caller);
    if (!caller.Has(row.return_register) || !caller.Has(roles_.sp)) return Step::kFailed;
    caller.pc = caller.values[row.return_register];
    if (!row.is_signal_frame) caller.Forget(roles_.return_address);
    registers_ = caller;
    return row.is_signal_frame ? Step::kInterrupted : Step::kCalled;
  }

  void Recover(const RegisterRule& rule, uint64_t cfa, unsigned number, Registers& caller) {
    using Kind = RegisterRule::Kind;
    if (rule.kind == Kind::kUnchanged) return;
    uint64_t value = Plus(cfa, rule.number);
    bool found = rule.kind != Kind::kUndefined;
    if (rule.kind == Kind::kInRegister) {
      const auto source = static_cast<uint64_t>(rule.number);
      found = registers_.Has(source);
      if (found) value = registers_.values[source];
    } else if (rule.kind == Kind::kAtExpression || rule.kind == Kind::kIsExpression) {
      found = EvaluateExpression(rule.expression, registers_, memory_, &cfa, value);
    }
    if (found && (rule.kind == Kind::kAtOffset || rule.kind == Kind::kAtExpression)) {
      if (IsPopped(value) && number != roles_.return_address) return;
      found = memory_.Read(value, value);
    }
    found ? caller.Set(number, value) : caller.Forget(number);
  }

  const UnwindTarget& target_;
  const RegisterRoles roles_;
  Registers registers_;
  StackMemory& memory_;
  CodeMap& code_;
  const bool full_rows_;
  CodeRegion region_;
  bool exact_ = true;
  bool dropped_registers_ = false;
  bool needs_full_rows_ = false;
};

}  // namespace

StackEnd Unwind(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code,
                std::vector<Frame>& frames) {
  const size_t start = frames.size();
  Walk quick(target, registers, memory, code, false);
  const StackEnd end = quick.Run(frames);
  if (!quick.needs_full_rows()) return end;
  frames.resize(start);
  return Walk(target, registers, memory, code, true).Run(frames);
}

}  // namespace xprof
