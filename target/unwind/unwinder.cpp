#include "target/unwind/unwinder.h"

#include <algorithm>
#include <utility>

#include "target/unwind/checked_steps.h"
#include "target/unwind/cursor.h"
#include "target/unwind/go_steps.h"
#include "target/unwind/row_step.h"
#include "target/unwind/ruleless_step.h"

namespace xprof {
namespace {

// Only a loop among corrupt frames gets this far, since each real frame takes at least a word of stack.
constexpr size_t kMaxFrames = size_t{1} << 21;

// Ends a walk that goes round in a circle. A step that reads further up the stack than any before it has made
// progress. Other steps could repeat without using the stack up, so their number is limited.
class ProgressCheck {
 public:
  bool has_stalled() const { return unproven_steps_ >= kMaxUnprovenSteps; }

  void NoteStep(uint64_t last_read) {
    if (last_read <= highest_read_) ++unproven_steps_;
    highest_read_ = std::max(highest_read_, last_read);
  }

  void NoteChangeOfStack() {
    ++unproven_steps_;
    highest_read_ = 0;
  }

 private:
  static constexpr size_t kMaxUnprovenSteps = 1024;

  size_t unproven_steps_ = 0;
  uint64_t highest_read_ = 0;  // On the current stack.
};

// One walk up a stack.
class Walk {
 public:
  enum class Mode : uint8_t {
    kCompactRules,  // It keeps only sp and fp, which is fast, and enough for almost every stack.
    kFullRows,      // It keeps every register that unwind data can recover.
    kTrial,         // Likewise, but it rests on a guess, so a call must end at each return address.
  };

  Walk(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code, Mode mode)
      : cursor_(target, registers, memory, code), go_steps_(cursor_), mode_(mode) {}

  StackEnd Run(std::vector<Frame>& frames) {
    uint64_t& pc = cursor_.registers.pc;
    ProgressCheck progress;
    for (size_t depth = 0; depth < kMaxFrames && !progress.has_stalled(); ++depth) {
      if (!FindRegion()) {
        if (depth == 0) frames.push_back({pc, kUnmappedImage, /*is_return=*/false});
        return StackEnd::kBadFrame;
      }
      const bool callee_is_exact = cursor_.pc_is_exact;
      const uint64_t callee_sp = cursor_.sp();
      const uint64_t offset = cursor_.region.OffsetOf(pc);
      AppendFrame(offset, frames);

      const Step step = StepOut(offset);
      // Nothing called a signal trampoline, or the start of a fibre.
      if (step == Step::kInterrupted || step == Step::kFibreStart) frames.back().is_return = false;
      if (!HasFoundCaller(step)) return Finish(step);

      EnterCaller(step);
      if (RefutesTrial(step)) return StackEnd::kBadFrame;
      if (pc == 0) return StackEnd::kComplete;
      if (step != Step::kCalled) {
        progress.NoteChangeOfStack();
        continue;
      }
      progress.NoteStep(cursor_.memory.last_read());
      if (!IsAboveCallee(callee_sp, callee_is_exact)) return StackEnd::kBadFrame;
    }
    return StackEnd::kBadFrame;
  }

  bool needs_full_rows() const { return needs_full_rows_; }
  bool lacked_vector_length() const { return cursor_.lacked_vector_length; }

 private:
  using Kind = CompactRule::Kind;

  static bool HasFoundCaller(Step step) {
    return step == Step::kCalled || step == Step::kSwitched || step == Step::kInterrupted;
  }

  bool FindRegion() {
    // A return address may lie just past the end of the calling function.
    const uint64_t inside = cursor_.registers.pc - (cursor_.pc_is_exact ? 0 : 1);
    return cursor_.region.Contains(inside) || cursor_.code.Find(inside, cursor_.region);
  }

  // The frame is filled in where it stays. Copying one that was just put together stalls the processor, for a
  // quarter of the time of a walk.
  void AppendFrame(uint64_t offset, std::vector<Frame>& frames) const {
    frames.emplace_back();
    Frame& frame = frames.back();
    frame.offset = offset;
    frame.image = cursor_.region.image;
    frame.is_return = !cursor_.pc_is_exact;
  }

  void EnterCaller(Step step) {
    cursor_.registers.pc &= cursor_.code_address_mask;
    cursor_.pc_is_exact = step == Step::kInterrupted;
    if (cursor_.pc_is_exact) cursor_.interrupted_sp = cursor_.sp();
  }

  bool RefutesTrial(Step step) const {
    if (mode_ != Mode::kTrial || step != Step::kCalled) return false;
    const ResolvedAddress caller = cursor_.CallerAt(cursor_.registers.pc);
    return caller.module == nullptr || !caller.call().may_be_call();
  }

  // Only a function that was interrupted, and so has made no call, can do without a frame.
  bool IsAboveCallee(uint64_t callee_sp, bool callee_is_exact) const {
    return cursor_.sp() > callee_sp || (cursor_.sp() == callee_sp && callee_is_exact);
  }

  StackEnd Finish(Step last_step) {
    if (last_step == Step::kOutermost || last_step == Step::kFibreStart) return StackEnd::kComplete;
    if (last_step == Step::kUnknownCode) return StackEnd::kNoUnwindInfo;
    needs_full_rows_ = last_step == Step::kNeedsFullRows;
    return cursor_.memory.missed() ? StackEnd::kCopyExhausted : StackEnd::kBadFrame;
  }

  Step StepOut(uint64_t file_offset) {
    UnwindModule* module = cursor_.region.module;
    if (module == nullptr) return StepWithoutRule(cursor_);

    const CompactRule rule =
        cursor_.pc_is_exact ? module->RuleAt(file_offset) : module->RuleAtReturn(file_offset);
    const bool is_ordinary = rule.has_cfa() && !rule.is_derived && cursor_.sp_is_exact;
    if (is_ordinary && mode_ == Mode::kCompactRules) return cursor_.Apply(rule);
    return StepOutOfUnusualFrame(rule);
  }

  // This is kept out of line, so that the loop over ordinary frames stays small.
  __attribute__((noinline)) Step StepOutOfUnusualFrame(const CompactRule& rule) {
    switch (rule.kind) {
      case Kind::kOutermost:
        return Step::kOutermost;
      case Kind::kFibreStart:
        return Step::kFibreStart;
      case Kind::kMissing:
        return StepWithoutRule(cursor_);
      case Kind::kSignalReturn:
        return StepOutOfSignalTrampoline(cursor_);
      case Kind::kGoRuntime:
        return go_steps_.StepOut();
      case Kind::kNeedsFullRow:
        return StepKeepingRegisters(rule);
      default:
        return StepByCompactRule(rule);
    }
  }

  Step StepByCompactRule(const CompactRule& rule) {
    const bool is_from_sp = rule.kind == Kind::kFromSp;
    if (is_from_sp && !cursor_.sp_is_exact) RecoverSp(rule);

    const bool rests_on_unsure_sp = is_from_sp && !cursor_.sp_is_exact;
    if (!rule.is_derived && !rests_on_unsure_sp) {
      return mode_ == Mode::kCompactRules ? cursor_.Apply(rule) : StepKeepingRegisters(rule);
    }
    const Step step = StepByCheckedRule(cursor_, rule);
    return step == Step::kUnknownCode && rule.is_derived ? StepWithoutRule(cursor_) : step;
  }

  // The rule tells where in its frame a function has its frame record, and the frame pointer where that is.
  void RecoverSp(const CompactRule& rule) {
    const int64_t slot_after_fp = int64_t{rule.fp_slot} + cursor_.arch.word_bytes;
    const bool has_record = rule.fp_slot != 0 && rule.return_slot == slot_after_fp;
    if (!has_record || !cursor_.registers.Has(cursor_.roles.fp)) return;

    const uint64_t sp = AddOffset(cursor_.frame_record(), -int64_t{rule.fp_slot} - rule.cfa_offset);
    const ResolvedAddress here = cursor_.Here();
    if (sp < cursor_.sp() || here.module == nullptr || !here.module->HasSetFramePointer(here.place)) return;
    cursor_.registers.Set(cursor_.roles.sp, sp);
    cursor_.sp_is_exact = true;
  }

  Step StepKeepingRegisters(const CompactRule& rule) {
    const ResolvedAddress here = cursor_.Here();
    if (here.module == nullptr) return Step::kFailed;
    if (!here.module->GoFrameAt(here.place.inside()).is_go()) return StepByRow(cursor_, here);

    // Go code saves no registers for its caller, so only the goroutine's is worth keeping.
    go_steps_.NoteGoroutine();
    return cursor_.Apply(rule);
  }

  Cursor cursor_;
  GoSteps go_steps_;
  const Mode mode_;
  bool needs_full_rows_ = false;
};

bool AreSameAddresses(const std::vector<Frame>& a, const std::vector<Frame>& b) {
  const auto is_same = [](const Frame& x, const Frame& y) {
    return x.image == y.image && x.offset == y.offset;
  };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), is_same);
}

// perf_event gives the length of a scalable vector with hardware events only. So this tries each length that
// a CPU may have, and takes one if all those that lead from call to call up to a root give the same stack.
// Otherwise it gives zero.
uint64_t GuessVectorLength(const UnwindTarget& target, Registers registers, const StackMemory& memory,
                           CodeMap& code) {
  const VectorLengthRegister& lengths = target.arch->vector_length;
  uint64_t found_length = 0;
  std::vector<Frame> found_frames;
  for (uint64_t length = lengths.least_value; length <= lengths.greatest_value; length *= 2) {
    registers.vector_granules = length;
    StackMemory trial_memory = memory;  // What a wrong guess reads must not make the stack count as deep.
    std::vector<Frame> frames;
    const StackEnd end = Walk(target, registers, trial_memory, code, Walk::Mode::kTrial).Run(frames);
    if (end != StackEnd::kComplete) continue;

    if (found_length == 0) {
      found_length = length;
      found_frames = std::move(frames);
    } else if (!AreSameAddresses(frames, found_frames)) {
      return 0;
    }
  }
  return found_length;
}

}  // namespace

StackEnd Unwind(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code,
                std::vector<Frame>& frames) {
  memory.SetWordBytes(target.arch->word_bytes);
  const size_t earlier_frames = frames.size();
  Walk quick(target, registers, memory, code, Walk::Mode::kCompactRules);
  const StackEnd end = quick.Run(frames);

  const bool needs_vector_length = quick.lacked_vector_length() && end != StackEnd::kComplete;
  if (!quick.needs_full_rows() && !needs_vector_length) return end;

  // The walk is done again, the slow way.
  Registers first = registers;
  if (needs_vector_length) first.vector_granules = GuessVectorLength(target, registers, memory, code);
  frames.resize(earlier_frames);
  return Walk(target, first, memory, code, Walk::Mode::kFullRows).Run(frames);
}

}  // namespace xprof
