#include "target/unwind/unwinder.h"

#include <algorithm>

#include "target/unwind/checked_steps.h"
#include "target/unwind/cursor.h"
#include "target/unwind/dwarf_expression.h"
#include "target/unwind/go_steps.h"

namespace xprof {
namespace {

// Only a loop among corrupt frames gets here: each real frame takes at least 8 bytes of stack.
constexpr size_t kMaxFrames = size_t{1} << 21;
// Changes of stack, and frames that read no further up the stack, could go round without using it up.
constexpr size_t kMaxUnprovenFrames = 1024;

// One walk up a stack. Compact rules keep only sp and fp, which is enough for almost every stack; a walk that
// then needs another register is done again with full rows.
class Walk {
 public:
  enum class Rows : uint8_t { kCompact, kFull };

  Walk(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code, Rows rows)
      : cursor_(target, registers, memory, code), go_steps_(cursor_), rows_(rows) {}

  StackEnd Run(std::vector<Frame>& frames) {
    Registers& registers = cursor_.registers;
    CodeRegion& region = cursor_.region;
    const StackMemory& memory = cursor_.memory;
    uint64_t highest_read = 0;  // On this stack.
    for (size_t depth = 0, unproven = 0; depth < kMaxFrames && unproven < kMaxUnprovenFrames; ++depth) {
      const bool callee_is_exact = cursor_.pc_is_exact;
      // A return address may lie just past the end of the calling function.
      const uint64_t inside = registers.pc - (callee_is_exact ? 0 : 1);
      if (!region.Contains(inside) && !cursor_.code.Find(inside, region)) {
        if (depth == 0) frames.push_back({registers.pc, kUnmappedImage, false});
        return StackEnd::kBadFrame;
      }
      frames.push_back({region.OffsetOf(registers.pc), region.image, !callee_is_exact});
      const uint64_t callee_sp = cursor_.sp();
      const Step step = StepOut(frames.back().offset);
      // Nothing called a signal trampoline, or the start of a fibre.
      if (step == Step::kPlanted || step == Step::kInterrupted) frames.back().is_return = false;
      if (step == Step::kOutermost || step == Step::kPlanted) return StackEnd::kComplete;
      if (step == Step::kUnknownCode) return StackEnd::kNoUnwindInfo;
      if (step == Step::kFailed) return memory.missed() ? StackEnd::kCopyExhausted : StackEnd::kBadFrame;

      registers.pc &= cursor_.target.code_address_mask;
      if (doubts_returns_ && step == Step::kCalled && !FollowsCall(registers.pc)) return StackEnd::kBadFrame;
      if (registers.pc == 0) return StackEnd::kComplete;
      cursor_.pc_is_exact = step == Step::kInterrupted;
      if (cursor_.pc_is_exact) cursor_.interrupted_sp = cursor_.sp();
      if (step != Step::kCalled) {  // The caller may be on another stack.
        ++unproven;
        highest_read = 0;
        continue;
      }
      if (memory.last_read() <= highest_read) ++unproven;
      highest_read = std::max(highest_read, memory.last_read());
      // Only an innermost function can do without a frame.
      if (cursor_.sp() < callee_sp || (cursor_.sp() == callee_sp && !callee_is_exact))
        return StackEnd::kBadFrame;
    }
    return StackEnd::kBadFrame;
  }

  // For a walk that rests on a guess.
  void DoubtReturns() { doubts_returns_ = true; }
  bool needs_full_rows() const { return needs_full_rows_; }
  bool lacked_vector_length() const { return lacked_vector_length_; }

 private:
  using Kind = CompactRule::Kind;

  bool FollowsCall(uint64_t return_address) const {
    const CodeSpot caller = cursor_.CallerAt(return_address);
    return caller.module != nullptr && caller.call().may_be_call();
  }

  Step StepOut(uint64_t offset) {
    UnwindModule* module = cursor_.region.module;
    if (module == nullptr) return StepWithoutRule(cursor_);
    const CompactRule rule = cursor_.pc_is_exact ? module->RuleAt(offset) : module->RuleAtReturn(offset);
    const bool is_ordinary = (rule.kind == Kind::kFromSp || rule.kind == Kind::kFromFp) && !rule.is_derived;
    if (is_ordinary && cursor_.sp_is_exact && rows_ == Rows::kCompact) return cursor_.Apply(rule);
    return StepOutOfUnusualFrame(rule);
  }

  __attribute__((noinline)) Step StepOutOfUnusualFrame(const CompactRule& rule) {
    switch (rule.kind) {
      case Kind::kOutermost:
        return Step::kOutermost;
      case Kind::kPlanted:
        return Step::kPlanted;
      case Kind::kMissing:
        return StepWithoutRule(cursor_);
      case Kind::kSignalReturn:
        return StepOutOfSignalTrampoline(cursor_);
      case Kind::kGoRuntime:
        return StepOutOfGoRuntime();
      case Kind::kNeedsFullRow:
        return StepByRow(rule);
      case Kind::kFromSp:
        RecoverSp(rule);
        break;
      default:
        break;
    }
    const bool rests_on_unsure_sp = rule.kind == Kind::kFromSp && !cursor_.sp_is_exact;
    if (!rule.is_derived && !rests_on_unsure_sp)
      return rows_ == Rows::kFull ? StepByRow(rule) : cursor_.Apply(rule);
    const Step step = StepByCheckedRule(cursor_, rule);
    return step == Step::kUnknownCode && rule.is_derived ? StepWithoutRule(cursor_) : step;
  }

  Step StepOutOfGoRuntime() {
    go_steps_.NoteGoroutine();
    const Step step = go_steps_.StepOut();
    needs_full_rows_ = step == Step::kFailed && cursor_.has_dropped_registers;
    return step;
  }

  // The rule tells where in its frame a function has its frame record, and the frame pointer where that is.
  void RecoverSp(const CompactRule& rule) {
    const bool has_record = rule.fp_slot != 0 && rule.return_slot == rule.fp_slot + 8;
    if (cursor_.sp_is_exact || !has_record || !cursor_.registers.Has(cursor_.roles.fp)) return;
    const uint64_t sp = Plus(cursor_.fp(), -int64_t{rule.fp_slot} - rule.cfa_offset);
    const CodeSpot here = cursor_.Here();
    if (sp < cursor_.sp() || here.module == nullptr || !here.module->HasSetFramePointer(here.place)) return;
    cursor_.registers.Set(cursor_.roles.sp, sp);
    cursor_.sp_is_exact = true;
  }

  Step StepByRow(const CompactRule& rule) {
    const CodeSpot here = cursor_.Here();
    if (here.module == nullptr) return Step::kFailed;
    CfiRow row;
    const bool is_go = here.module->GoFrameAt(here.place.inside()).role != GoFrame::Role::kNotGo;
    if (is_go) {
      go_steps_.NoteGoroutine();
      return cursor_.Apply(rule);
    }
    if (!here.module->RowAt(here.place.inside(), row)) return Step::kFailed;

    const bool lacks_sp =
        !cursor_.sp_is_exact && row.cfa_register != cursor_.roles.fp && !row.is_signal_frame;
    const bool may_lack_vector_length =
        !cursor_.is_x86() && !row.cfa_expression.empty() && cursor_.registers.vector_granules == 0;
    uint64_t cfa = 0;
    const bool has_cfa = !lacks_sp && FindCfa(row, cfa);
    if (!has_cfa && may_lack_vector_length) lacked_vector_length_ = true;
    if (!has_cfa && (lacks_sp || may_lack_vector_length)) return StepWithoutCfa(row, here);
    const Step step = has_cfa ? ApplyRow(row, cfa) : Step::kFailed;
    needs_full_rows_ = step == Step::kFailed && cursor_.has_dropped_registers && !cursor_.memory.missed();
    return step;
  }

  // On aarch64, where the link register or a frame record leads on without the size of the frame.
  Step StepWithoutCfa(const CfiRow& row, const CodeSpot& here) {
    const auto is_unchanged = [&](unsigned number) {
      return row.rules[number].kind == RegisterRule::Kind::kUnchanged;
    };
    const unsigned link = cursor_.roles.return_address;
    if (is_unchanged(link) && is_unchanged(cursor_.roles.fp) && cursor_.registers.Has(link)) {
      cursor_.ReturnTo(cursor_.registers.values[link], cursor_.sp());
      cursor_.sp_is_exact = false;
      return Step::kCalled;
    }
    if (is_unchanged(cursor_.roles.fp) || !here.module->HasSetFramePointer(here.place))
      return Step::kUnknownCode;
    return StepByCheckedRule(cursor_, {Kind::kFrameRecord});
  }

  bool FindCfa(const CfiRow& row, uint64_t& cfa) {
    Registers& registers = cursor_.registers;
    if (cursor_.is_x86()) registers.Set(cursor_.roles.return_address, registers.pc);
    if (!row.cfa_expression.empty())
      return EvaluateExpression(row.cfa_expression, registers, cursor_.memory, nullptr, cfa);
    if (!registers.Has(row.cfa_register)) return false;
    cfa = Plus(registers.values[row.cfa_register], row.cfa_offset);
    return true;
  }

  Step ApplyRow(const CfiRow& row, uint64_t cfa) {
    Registers caller = cursor_.registers;
    caller.Set(cursor_.roles.sp, cfa);
    for (unsigned number = 0; number < kRegisterCount; ++number)
      Recover(row.rules[number], cfa, number, caller);
    if (!caller.Has(row.return_register) || !caller.Has(cursor_.roles.sp)) return Step::kFailed;
    caller.pc = caller.values[row.return_register];
    if (!row.is_signal_frame) caller.Forget(cursor_.roles.return_address);
    cursor_.registers = caller;
    cursor_.sp_is_exact = true;
    return row.is_signal_frame ? Step::kInterrupted : Step::kCalled;
  }

  void Recover(const RegisterRule& rule, uint64_t cfa, unsigned number, Registers& caller) {
    using RuleKind = RegisterRule::Kind;
    if (rule.kind == RuleKind::kUnchanged) return;
    const Registers& callee = cursor_.registers;
    uint64_t value = Plus(cfa, rule.number);
    bool found = rule.kind != RuleKind::kUndefined;
    if (rule.kind == RuleKind::kInRegister) {
      const auto source = static_cast<uint64_t>(rule.number);
      found = callee.Has(source);
      if (found) value = callee.values[source];
    } else if (rule.kind == RuleKind::kAtExpression || rule.kind == RuleKind::kIsExpression) {
      found = EvaluateExpression(rule.expression, callee, cursor_.memory, &cfa, value);
    }
    if (found && (rule.kind == RuleKind::kAtOffset || rule.kind == RuleKind::kAtExpression)) {
      if (cursor_.IsPopped(value) && number != cursor_.roles.return_address) return;
      found = cursor_.memory.Read(value, value);
    }
    if (found) return caller.Set(number, value);
    caller.Forget(number);
  }

  Cursor cursor_;
  GoSteps go_steps_;
  const Rows rows_;
  bool needs_full_rows_ = false;
  bool lacked_vector_length_ = false;
  bool doubts_returns_ = false;
};

// perf_event gives SVE's vector length with hardware events only. So this tries each length that a CPU may
// have, and takes one if all those that lead from call to call up to a root give the same stack. Else zero.
uint64_t FindVectorGranules(const UnwindTarget& target, Registers registers, const StackMemory& memory,
                            CodeMap& code) {
  constexpr uint64_t kFewestGranules = 2;
  constexpr uint64_t kMostGranules = 32;
  const auto is_same_frame = [](const Frame& a, const Frame& b) {
    return a.image == b.image && a.offset == b.offset;
  };
  uint64_t found = 0;
  std::vector<Frame> found_frames;
  for (uint64_t granules = kFewestGranules; granules <= kMostGranules; granules *= 2) {
    registers.vector_granules = granules;
    StackMemory trial_memory = memory;  // What a wrong guess reads must not make the stack count as deep.
    Walk trial(target, registers, trial_memory, code, Walk::Rows::kFull);
    trial.DoubtReturns();
    std::vector<Frame> frames;
    if (trial.Run(frames) != StackEnd::kComplete) continue;
    if (found != 0 &&
        !std::equal(frames.begin(), frames.end(), found_frames.begin(), found_frames.end(), is_same_frame))
      return 0;
    if (found == 0) found = granules;
    found_frames = std::move(frames);
  }
  return found;
}

}  // namespace

StackEnd Unwind(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code,
                std::vector<Frame>& frames) {
  const size_t start = frames.size();
  Walk quick(target, registers, memory, code, Walk::Rows::kCompact);
  const StackEnd end = quick.Run(frames);
  const bool needs_vector_length = quick.lacked_vector_length() && end != StackEnd::kComplete;
  if (!quick.needs_full_rows() && !needs_vector_length) return end;
  Registers known = registers;
  if (needs_vector_length) known.vector_granules = FindVectorGranules(target, registers, memory, code);
  frames.resize(start);
  return Walk(target, known, memory, code, Walk::Rows::kFull).Run(frames);
}

}  // namespace xprof
