// Walks through code that has unwind data, and through signal frames.
#include "target/unwind/unwinder.h"

#include <gmock/gmock.h>

#include "tests/unit/target/unwind/made_process.h"

namespace xprof {
namespace {

class Walks : public testing::TestWithParam<const Arch*> {
 protected:
  static constexpr uint8_t kScratch = 3;  // A register that compact rules do not keep.

  // A function that is one call. This gives the address after the call.
  uint64_t AddFunction(const std::string& rules, MadeProgram::FrameKind kind = {}) {
    const uint64_t start = program_.next_address();
    // This code sets the frame pointer.
    program_.Append(program_.Code({0x48, 0x89, 0xe5, 0x90, 0x90}, {0x910003fd}));
    const uint64_t after_call = program_.AppendIndirectCall();
    program_.AppendTrap();
    program_.AddRules(start, rules, kind);
    return after_call;
  }

  // The rules of a frame with the return address in its top word.
  std::string FrameRules(uint8_t base, uint8_t cfa_offset) const {
    return MachineBytes({DW_CFA_def_cfa, base, cfa_offset, DW_CFA_offset_extended, return_, 1});
  }

  // Such a frame, of 16 bytes.
  void PushFrame(uint64_t return_address, uint64_t other_word = 0) {
    thread_.Push(return_address);
    thread_.Push(other_word);
  }

  // As the kernel's struct rt_sigframe has it. This gives the trampoline.
  uint64_t DeliverSignal(uint64_t interrupted_pc) {
    const uint64_t trampoline = program_.next_address();
    program_.Append(program_.Code({0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, {0xd2801168, 0xd4000001}));
    const uint64_t frame = MadeThread::kMemoryStart + 0x1000;
    thread_.Write(frame + (is_x86_ ? 160 : 560), thread_.sp);
    thread_.Write(frame + (is_x86_ ? 168 : 568), interrupted_pc);
    thread_.Write(frame + (is_x86_ ? 120 : 544), thread_.fp);
    if (!is_x86_) thread_.Write(frame + 552, thread_.link);
    thread_.sp = frame;
    thread_.fp = 0;
    thread_.link = 0;
    return trampoline;
  }

  UnwoundStack UnwindAt(uint64_t pc) {
    MadeProcess process(arch_, program_);
    UnwoundStack stack = process.UnwindStopped(thread_, pc);
    frames_ = process.frames();
    return stack;
  }

  std::vector<bool> WhichAreReturns() const {
    std::vector<bool> returns;
    returns.reserve(frames_.size());
    for (const Frame& frame : frames_) returns.push_back(frame.is_return);
    return returns;
  }

  static auto IsStack(StackEnd end, const std::vector<uint64_t>& addresses) {
    return testing::FieldsAre(end, addresses);
  }
  static auto IsWhole(const std::vector<uint64_t>& addresses) {
    return IsStack(StackEnd::kComplete, addresses);
  }

  const Arch* const arch_ = GetParam();
  const bool is_x86_ = arch_ == &x86_64::kArch;
  const uint8_t sp_ = is_x86_ ? 7 : 31;
  const uint8_t fp_ = is_x86_ ? 6 : 29;
  const uint8_t return_ = is_x86_ ? 16 : 30;
  MadeProgram program_{arch_};
  MadeThread thread_{arch_};
  std::vector<Frame> frames_;
  const uint64_t root_ = AddFunction(MachineBytes({DW_CFA_undefined, return_}));
  const uint64_t plain_ = AddFunction(FrameRules(sp_, 16));
};

TEST_P(Walks, GoFromTheSampleToTheRoot) {
  PushFrame(root_);
  PushFrame(plain_);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, plain_, root_}));
  EXPECT_THAT(WhichAreReturns(), testing::ElementsAre(false, true, true));
  EXPECT_EQ(frames_[0].image, 2U);
}

TEST_P(Walks, AreWholeAtAReturnAddressOfZero) {
  PushFrame(0);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_}));
}

TEST_P(Walks, TellTheEndOfTheCopyFromABadFrame) {
  PushFrame(0xdead0000);
  PushFrame(plain_);
  EXPECT_THAT(UnwindAt(plain_), IsStack(StackEnd::kBadFrame, {plain_, plain_}));
  EXPECT_THAT(MadeProcess(arch_, program_).UnwindCopy(thread_, plain_, 24),
              IsStack(StackEnd::kCopyExhausted, {plain_, plain_}));
}

TEST_P(Walks, KeepASampleOutsideAllCodeAsOneFrame) {
  EXPECT_THAT(UnwindAt(0xdead0000), IsStack(StackEnd::kBadFrame, {0xdead0000}));
  EXPECT_EQ(frames_[0].image, kUnmappedImage);
}

TEST_P(Walks, FindACallThatEndsItsFunctionAndItsMapping) {
  const uint64_t start = program_.next_address();
  const uint64_t at_end = program_.AppendIndirectCall();
  program_.AddRules(start, FrameRules(sp_, 16));
  PushFrame(root_);
  PushFrame(at_end);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, at_end, root_}));
}

TEST_P(Walks, EndAFibreAtTheFirstByteOfAFunction) {
  const uint64_t next_function = program_.next_address();
  AddFunction(FrameRules(sp_, 16));
  PushFrame(root_);
  PushFrame(next_function);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, next_function}));
  EXPECT_THAT(WhichAreReturns(), testing::ElementsAre(false, false));
}

TEST_P(Walks, RefuseACallerThatIsNotAboveItsCallee) {
  const uint64_t framed = AddFunction(FrameRules(fp_, 16));
  PushFrame(framed);
  thread_.fp = thread_.sp;
  EXPECT_THAT(UnwindAt(framed), IsStack(StackEnd::kBadFrame, {framed, framed}));
}

TEST_P(Walks, EndALoopThatReadsNoStack) {
  const uint64_t looping =
      AddFunction(MachineBytes({DW_CFA_def_cfa, sp_, 16, DW_CFA_register, return_, kScratch}));
  thread_.others.Set(kScratch, looping);
  const UnwoundStack stack = UnwindAt(looping);
  EXPECT_EQ(stack.end, StackEnd::kBadFrame);
  EXPECT_EQ(stack.addresses.size(), 1024U);
}

TEST_P(Walks, KeepTheFramePointerThatAnEpilogueHasPopped) {
  const uint64_t framed = AddFunction(FrameRules(fp_, 16));
  const std::string popped = FrameRules(sp_, 8) + MachineBytes({DW_CFA_offset_extended, fp_, 2});
  const uint64_t compact = AddFunction(popped);
  const uint64_t full = AddFunction(popped + MachineBytes({DW_CFA_val_offset, sp_, 0}));
  PushFrame(root_);
  thread_.fp = thread_.sp;
  thread_.Push(framed);
  for (const uint64_t pc : {compact, full}) {
    EXPECT_THAT(MadeProcess(arch_, program_).UnwindCopy(thread_, pc), IsWhole({pc, framed, root_}));
  }
}

TEST_P(Walks, StartAgainWithAllRegistersWhenACallerNeedsOne) {
  const uint64_t realigned = AddFunction(FrameRules(kScratch, 16));
  const uint64_t saver = AddFunction(FrameRules(sp_, 16) + MachineBytes({DW_CFA_offset | kScratch, 2}));
  PushFrame(root_);
  const uint64_t base = thread_.sp;
  thread_.sp -= 64;
  PushFrame(realigned, base);
  thread_.others.Set(kScratch, 12345);
  EXPECT_THAT(UnwindAt(saver), IsWhole({saver, realigned, root_}));
}

TEST_P(Walks, DoNotUseARegisterThatACalleeHasLost) {
  const uint64_t realigned = AddFunction(FrameRules(kScratch, 16));
  const uint64_t loser = AddFunction(FrameRules(sp_, 16) + MachineBytes({DW_CFA_undefined, kScratch}));
  PushFrame(root_);
  thread_.others.Set(kScratch, thread_.sp);
  PushFrame(realigned);
  EXPECT_THAT(UnwindAt(loser), IsStack(StackEnd::kBadFrame, {loser, realigned}));
}

TEST_P(Walks, EvaluateExpressionsForTheCfaAndForRegisters) {
  const auto from_sp = static_cast<uint8_t>(DW_OP_breg0 + sp_);
  const std::string cfa_is_saved = MachineBytes({DW_CFA_def_cfa_expression, 3, from_sp, 0, DW_OP_deref});
  const uint64_t by_address =
      AddFunction(cfa_is_saved + MachineBytes({DW_CFA_expression, return_, 2, DW_OP_lit8, DW_OP_minus}));
  const uint64_t by_value = AddFunction(
      cfa_is_saved + MachineBytes({DW_CFA_val_expression, return_, 3, DW_OP_lit8, DW_OP_minus, DW_OP_deref}));
  const uint64_t cfa = thread_.sp;
  PushFrame(root_);
  thread_.Push(cfa);
  EXPECT_THAT(UnwindAt(by_address), IsWhole({by_address, root_}));
  EXPECT_THAT(UnwindAt(by_value), IsWhole({by_value, root_}));
}

TEST_P(Walks, PassASignalOnAnotherStackIntoAFunctionWithoutAFrame) {
  const uint64_t framed = AddFunction(FrameRules(fp_, 16));
  const uint64_t leaf_entry = program_.next_address();
  AddFunction(program_.EntryRules());
  PushFrame(root_);
  thread_.fp = thread_.sp;
  thread_.Call(framed);
  const uint64_t trampoline = DeliverSignal(leaf_entry);
  PushFrame(trampoline);

  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, trampoline, leaf_entry, framed, root_}));
  EXPECT_THAT(WhichAreReturns(), testing::ElementsAre(false, false, false, true, true));
  EXPECT_THAT(MadeProcess(arch_, program_).UnwindCopy(thread_, plain_, 64),
              IsStack(StackEnd::kCopyExhausted, {plain_, trampoline}));
}

TEST_P(Walks, PassASignalFrameThatHasUnwindData) {
  const uint64_t trampoline = AddFunction(FrameRules(sp_, 16), MadeProgram::FrameKind::kSignal);
  const uint64_t entry = program_.next_address();
  AddFunction(FrameRules(sp_, 16));
  PushFrame(root_);
  PushFrame(entry);
  PushFrame(trampoline);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, trampoline, entry, root_}));
  EXPECT_THAT(WhichAreReturns(), testing::ElementsAre(false, false, false, true));
}

TEST_P(Walks, EndAtASignalFrameThatLeadsToItself) {
  const uint64_t trampoline = program_.next_address();
  thread_.sp = MadeThread::kMemoryStart + 0x1000;
  DeliverSignal(trampoline);
  const UnwoundStack stack = UnwindAt(trampoline);
  EXPECT_EQ(stack.end, StackEnd::kBadFrame);
  EXPECT_EQ(stack.addresses.size(), 1024U);
}

// As musl's __libc_start_main does. On aarch64 the function has saved its link register, and used it since.
TEST_P(Walks, FindTheEntryCodeAboveAFunctionThatNeverReturns) {
  program_.entry_point = program_.next_address();
  const uint64_t in_entry = program_.AppendIndirectCall();
  program_.Append(std::string(200, '\0'));
  const uint64_t lost = program_.AppendCall(MadeProgram::kCodeStart);
  program_.AppendTrap();
  PushFrame(in_entry, /*other_word=*/1);
  PushFrame(lost);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, lost, in_entry}));

  thread_.Write(thread_.sp + 16, plain_);
  EXPECT_THAT(UnwindAt(plain_), IsStack(StackEnd::kNoUnwindInfo, {plain_, lost}))
      << "a frame may lie between";
}

TEST_P(Walks, AreWholeAtAnEmptyFrameRecord) {
  const uint64_t pc = program_.next_address();
  program_.Append(program_.Code({0x5d}, {0xa8c17bfd}));  // pop %rbp, or ldp x29,x30,[sp],16
  program_.AppendReturn();
  PushFrame(0, 0);
  EXPECT_THAT(UnwindAt(pc), IsWhole({pc}));
}

TEST_P(Walks, ReadASlotBelowTheStackPointerOfAFrameThatWasNotInterrupted) {
  const uint64_t framed = AddFunction(FrameRules(fp_, 16));
  const uint64_t saves_below =
      AddFunction(FrameRules(sp_, 8) + MachineBytes({DW_CFA_offset_extended, fp_, 3}));
  PushFrame(root_);
  const uint64_t saved_fp = thread_.sp;
  thread_.Push(framed);
  PushFrame(saves_below, saved_fp);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, saves_below, framed, root_}));
}

TEST_P(Walks, LetAHandlerWithoutUnwindDataReturnToTheTrampoline) {
  const uint64_t handler = program_.next_address();
  program_.AppendReturn();
  PushFrame(root_);
  const uint64_t trampoline = DeliverSignal(plain_);
  thread_.Call(trampoline);
  EXPECT_THAT(UnwindAt(handler), IsWhole({handler, trampoline, plain_, root_}));
}

TEST_P(Walks, TryTheFramePointerWhereTheInstructionsMislead) {
  const uint64_t pc = program_.next_address();
  program_.Append(program_.Code({0x5b}, {0xa8c17bf3}));  // pop %rbx, or ldp x19,x30,[sp],16
  program_.AppendReturn();
  PushFrame(root_);
  PushFrame(plain_);
  thread_.fp = thread_.sp;
  PushFrame(/*return_address=*/1);
  EXPECT_THAT(UnwindAt(pc), IsWhole({pc, plain_, root_}));
}

TEST_P(Walks, DoNotBlameTheCopyForAWildFramePointer) {
  const uint64_t pc = program_.next_address();
  // leave, or mov sp,x29; ldp x29,x30,[sp],16
  program_.Append(program_.Code({0xc9}, {0x910003bf, 0xa8c17bfd}));
  program_.AppendReturn();
  thread_.fp = 0x1230;
  EXPECT_THAT(UnwindAt(pc), IsStack(StackEnd::kNoUnwindInfo, {pc}));
}

TEST_P(Walks, TrustTheChainWithinGeneratedCodeDespiteLeftovers) {
  constexpr uint64_t kInner = MadeProcess::kGeneratedCode;
  constexpr uint64_t kOuter = kInner + 0x40;
  PushFrame(root_);
  PushFrame(plain_);
  PushFrame(kOuter, thread_.sp);
  thread_.fp = thread_.sp;
  PushFrame(plain_);  // A leftover.
  PushFrame(0);
  EXPECT_THAT(UnwindAt(kInner), IsWhole({kInner, kOuter, plain_, root_}));
}

class WalksOnX86 : public Walks {};

TEST_P(WalksOnX86, SearchUnderWhatLazyBindingHasPushed) {
  const uint64_t stub = program_.next_address();
  program_.Append(MachineBytes({0xff, 0x25, 0, 0, 0, 0}));
  program_.AddStubSection(stub);
  PushFrame(root_);
  thread_.Call(plain_);
  PushFrame(1, 2);
  EXPECT_THAT(UnwindAt(stub), IsWhole({stub, plain_, root_}));
  thread_.Push(3);
  EXPECT_THAT(UnwindAt(stub), IsStack(StackEnd::kNoUnwindInfo, {stub}));
}

// The unwind data that linkers make for a PLT does so.
TEST_P(WalksOnX86, AnExpressionMayReadTheProgramCounter) {
  const uint64_t pc = AddFunction(MachineBytes({DW_CFA_def_cfa, sp_, 8, DW_CFA_val_expression, return_, 2,
                                                DW_OP_breg16, 0x80 - 16}));  // The caller is 16 bytes before.
  ASSERT_EQ(pc - 16, root_);
  EXPECT_THAT(UnwindAt(pc), IsWhole({pc, root_}));
}

TEST_P(WalksOnX86, GeneratedCodeMayHavePushedOnlyTheFramePointer) {
  PushFrame(root_);
  thread_.fp = 0x1234;
  PushFrame(plain_, thread_.fp);
  EXPECT_THAT(UnwindAt(MadeProcess::kGeneratedCode), IsWhole({MadeProcess::kGeneratedCode, plain_, root_}));
}

TEST_P(WalksOnX86, ACallOfTheFunctionProvesNothingFromAnotherSlot) {
  const uint64_t routine = program_.next_address();
  const uint64_t pc = program_.Append(MachineBytes({0x53}));  // push %rbx
  program_.Append(MachineBytes({0xeb, 0xfe}));                // An endless loop.
  const uint64_t leftover = program_.AppendCall(routine);
  PushFrame(/*return_address=*/1, leftover);
  EXPECT_THAT(UnwindAt(pc), IsStack(StackEnd::kNoUnwindInfo, {pc}));
}

class WalksOnAarch64 : public Walks {
 protected:
  // CFA = sp + 8 * VG + `bytes`
  static std::string VectorFrameRules(uint8_t bytes) {
    return MachineBytes({DW_CFA_def_cfa_expression, 8, DW_OP_breg31, bytes, DW_OP_bregx, 46, 0, DW_OP_lit8,
                         DW_OP_mul, DW_OP_plus});
  }
};

TEST_P(WalksOnAarch64, StripAuthenticationBits) {
  PushFrame(root_ | uint64_t{0x2a} << 48);
  EXPECT_THAT(UnwindAt(plain_), IsWhole({plain_, root_}));
}

TEST_P(WalksOnAarch64, RecoverTheStackPointerAfterALeafOfUnknownSize) {
  const uint64_t leaf = AddFunction(VectorFrameRules(0));
  const uint64_t framed = AddFunction(FrameRules(sp_, 32) + MachineBytes({DW_CFA_offset | 29, 2}));
  PushFrame(root_);
  thread_.fp = thread_.sp;
  thread_.sp -= 16 + 48;  // No vector has that length, so no guess can find the frame.
  thread_.Call(framed);
  EXPECT_THAT(UnwindAt(leaf), IsWhole({leaf, framed, root_}));
}

TEST_P(WalksOnAarch64, OrFollowTheFrameRecordOfACallerWithAFullRow) {
  const uint64_t leaf = AddFunction(VectorFrameRules(0));
  const uint64_t framed =
      AddFunction(FrameRules(sp_, 16) + MachineBytes({DW_CFA_offset | 29, 2, DW_CFA_val_offset, sp_, 0}));
  PushFrame(root_);
  thread_.fp = thread_.sp;
  thread_.sp -= 48;
  thread_.Call(framed);
  EXPECT_THAT(UnwindAt(leaf), IsWhole({leaf, framed, root_}));
}

TEST_P(WalksOnAarch64, ButNotAFramePointerThatTheCallerHasOnlySaved) {
  const uint64_t leaf = AddFunction(VectorFrameRules(0));
  const uint64_t start = program_.next_address();
  const uint64_t in_saver = program_.AppendIndirectCall();
  program_.AppendTrap();
  program_.AddRules(start, FrameRules(sp_, 32) + MachineBytes({DW_CFA_offset | 29, 2}));
  PushFrame(root_);
  thread_.fp = thread_.sp;  // This is the record of the saver's caller.
  thread_.sp -= 16 + 32 + 48;
  thread_.Call(in_saver);
  EXPECT_THAT(UnwindAt(leaf), IsStack(StackEnd::kNoUnwindInfo, {leaf, in_saver}));
}

TEST_P(WalksOnAarch64, CheckTheRecordOfAFrameOfUnknownSize) {
  const uint64_t pc =
      AddFunction(VectorFrameRules(16) + MachineBytes({DW_CFA_offset | 29, 2, DW_CFA_offset | 30, 1}));
  PushFrame(root_);
  thread_.fp = thread_.sp;
  thread_.sp -= 48;
  EXPECT_THAT(UnwindAt(pc), IsWhole({pc, root_}));
  thread_.Write(thread_.fp + 8, 0xdead0000);
  EXPECT_THAT(UnwindAt(pc), IsStack(StackEnd::kNoUnwindInfo, {pc}));
  thread_.Write(thread_.fp + 8, 0);
  EXPECT_THAT(UnwindAt(pc), IsWhole({pc}));
}

TEST_P(WalksOnAarch64, KnowThatACallHasOverwrittenTheCallersLinkRegister) {
  const uint64_t never_saves = AddFunction(MachineBytes({DW_CFA_def_cfa, sp_, 16}));
  const uint64_t pc = AddFunction(FrameRules(sp_, 16) + MachineBytes({DW_CFA_val_offset, sp_, 0}));
  PushFrame(never_saves);
  EXPECT_THAT(UnwindAt(pc), IsStack(StackEnd::kBadFrame, {pc, never_saves}));
}

TEST_P(WalksOnAarch64, TakeNoVectorLengthIfTwoGiveDifferentStacks) {
  const uint64_t pc = AddFunction(VectorFrameRules(16) + MachineBytes({DW_CFA_offset | 30, 1}));
  thread_.sp -= 1024;
  thread_.Write(thread_.sp + 8 + 8 * 4, root_);
  EXPECT_THAT(UnwindAt(pc), IsWhole({pc, root_}));

  thread_.Write(thread_.sp + 8 + 8 * 2, plain_);  // With two granules, this is the caller.
  EXPECT_THAT(UnwindAt(pc), IsStack(StackEnd::kNoUnwindInfo, {pc}));
}

std::string NameOfWalksArch(const testing::TestParamInfo<const Arch*>& test) { return test.param->name(); }

INSTANTIATE_TEST_SUITE_P(Made, Walks, testing::Values(&x86_64::kArch, &aarch64::kArch), NameOfWalksArch);
INSTANTIATE_TEST_SUITE_P(Made, WalksOnX86, testing::Values(&x86_64::kArch), NameOfWalksArch);
INSTANTIATE_TEST_SUITE_P(Made, WalksOnAarch64, testing::Values(&aarch64::kArch), NameOfWalksArch);

// No listed instruction set has these traits. The table alone must be enough to give them to one.
TEST(WalksByTheTable, HaveItsWordSizeAndItsFrameRecords) {
  Arch arch = aarch64::kArch;
  arch.word_bytes = 4;
  arch.frame_record.offset_from_fp = -8;  // As on RISC-V, the frame pointer points just above the record.
  arch.frame_record.is_at_top_of_frame = true;

  struct AllGenerated final : CodeMap {
    bool Find(uint64_t address, CodeRegion& region) override {
      region = {0x100, 0x200, 0x100};
      return region.Contains(address);
    }
  } code;
  const std::string stack = MachineWords({0, 0x8014, 0x120, 0x801c, 0x130, 0, 0});
  StackMemory memory(0x8000, stack.data(), stack.size());
  Registers registers;
  registers.pc = 0x110;
  registers.Set(arch.roles.sp, 0x8000);
  registers.Set(arch.roles.fp, 0x800c);

  std::vector<Frame> frames;
  Unwind({&arch}, registers, memory, code, frames);
  const auto at = [](uint64_t offset) { return testing::Field(&Frame::offset, offset); };
  EXPECT_THAT(frames, testing::ElementsAre(at(0x110), at(0x120), at(0x130)));
}

}  // namespace
}  // namespace xprof
