// Steps out of code without unwind data, on stacks and code that the tests make up.
#include <gmock/gmock.h>

#include <utility>

#include "tests/unit/target/unwind/made_process.h"

namespace xprof {
namespace {

enum class WayOfCalling : uint8_t { kDirect, kIndirect, kThroughStub, kTailCall };

// The root calls `outer`, which calls `caller`, which calls the routine under test. Those two have frame
// pointers and unwind data, so a step along the frame pointer out of a routine that has none would skip
// `caller`.
class Unwinding : public testing::TestWithParam<std::tuple<const Arch*, WayOfCalling>> {
 protected:
  static constexpr uint64_t kCallerFrameBytes = 48;
  static constexpr uint64_t kGenerated = MadeProcess::kGeneratedCode + 0x10;

  Unwinding() { program_.Append(trap_ + trap_ + trap_ + trap_); }

  // Returns the address between the two parts.
  uint64_t AddRoutine(const std::string& before, const std::string& after) {
    routine_ = program_.next_address();
    const uint64_t between = program_.Append(before);
    program_.Append(after);
    return between;
  }

  // Adds the callers, and takes the thread to the routine's first instruction.
  void CallRoutine() {
    const uint64_t first_callee = AddWayToRoutine();
    const uint64_t caller = program_.Append(trap_);
    program_.Append(prologue_);
    const bool is_indirect = way_ == WayOfCalling::kIndirect;
    in_caller_ = is_indirect ? program_.AppendIndirectCall() : program_.AppendCall(first_callee);
    EndFramedFunction(caller);

    const uint64_t outer = program_.next_address();
    program_.Append(prologue_);
    in_outer_ = program_.AppendIndirectCall();
    EndFramedFunction(outer);

    const uint64_t root = program_.next_address();
    in_root_ = program_.AppendCall(outer);
    program_.Append(trap_);
    program_.AddRules(root,
                      is_x86_ ? MachineBytes({DW_CFA_undefined, 16}) : MachineBytes({DW_CFA_undefined, 30}));

    for (const uint64_t return_address : {in_root_, in_outer_}) {
      thread_.Call(return_address);
      thread_.EnterFrame(kCallerFrameBytes);
    }
    thread_.Call(in_caller_);
  }

  UnwoundStack UnwindAt(uint64_t pc, uint64_t copy_bytes = 32768) const {
    return MadeProcess(arch_, program_).UnwindCopy(thread_, pc, copy_bytes);
  }

  // `inner` is innermost first, and ends in the routine.
  void ExpectWhole(std::vector<uint64_t> inner) const {
    const UnwoundStack stack = UnwindAt(inner[0]);
    inner.insert(inner.end(), {in_caller_, in_outer_, in_root_});
    EXPECT_EQ(stack.addresses, inner);
    EXPECT_EQ(stack.end, StackEnd::kComplete);
  }

  void ExpectMarked(uint64_t pc) const {
    const UnwoundStack stack = UnwindAt(pc);
    EXPECT_THAT(stack.addresses, testing::ElementsAre(pc));
    EXPECT_EQ(stack.end, StackEnd::kNoUnwindInfo);
  }

  const Arch* const arch_ = std::get<0>(GetParam());
  const WayOfCalling way_ = std::get<1>(GetParam());
  const bool is_x86_ = arch_ == &x86_64::kArch;
  MadeProgram program_{arch_};

  const std::string trap_ = program_.Code({0xcc}, {0xd4200000});
  const std::string return_ = program_.Code({0xc3}, {0xd65f03c0});
  // This loop counts down.
  const std::string loop_ = program_.Code({0x48, 0xff, 0xcf, 0x75, 0xfb}, {0xf1000400, 0x54ffffe1});
  const std::string endless_loop_ = program_.Code({0xeb, 0xfe}, {0x14000000});
  // push %rbp; mov %rsp,%rbp; sub $32,%rsp, or stp x29,x30,[sp,-48]!; mov x29,sp
  const std::string prologue_ =
      program_.Code({0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xec, 0x20}, {0xa9bd7bfd, 0x910003fd});
  const std::string epilogue_ = program_.Code({0xc9}, {0xa8c37bfd});  // leave, or ldp x29,x30,[sp],48
  // push %rbx; push %r12, or stp x19,x20,[sp,-16]!
  const std::string save_two_ = program_.Code({0x53, 0x41, 0x54}, {0xa9bf53f3});
  const std::string restore_two_ = program_.Code({0x41, 0x5c, 0x5b}, {0xa8c153f3});
  // push %rbx, or stp x19,x30,[sp,-16]!
  const std::string save_for_call_ = program_.Code({0x53}, {0xa9bf7bf3});

  MadeThread thread_{arch_};
  uint64_t routine_ = 0;
  uint64_t in_stub_ = 0;
  uint64_t in_caller_ = 0;
  uint64_t in_outer_ = 0;
  uint64_t in_root_ = 0;

 private:
  uint64_t AddWayToRoutine() {
    const uint64_t start = program_.next_address();
    if (way_ == WayOfCalling::kThroughStub) {
      // jmp *slot(%rip), or adrp x16; ldr x17; add x16; br x17
      program_.Append(
          program_.Code({0xff, 0x25, 0, 0, 0, 0}, {0x90000010, 0xf9400211, 0x91000210, 0xd61f0220}));
      program_.AddStubSection(start);
      in_stub_ = start;
      return start;
    }
    if (way_ != WayOfCalling::kTailCall) return routine_;
    program_.AppendJump(routine_);
    program_.AddRules(start, program_.EntryRules());
    return start;
  }

  void EndFramedFunction(uint64_t start) {
    program_.Append(epilogue_ + return_);
    program_.AddRules(
        start, is_x86_
                   ? MachineBytes({DW_CFA_def_cfa, 6, 16, DW_CFA_offset | 16, 1, DW_CFA_offset | 6, 2})
                   : MachineBytes({DW_CFA_def_cfa, 31, 48, DW_CFA_offset | 29, 6, DW_CFA_offset | 30, 5}));
  }
};

TEST_P(Unwinding, ALeafWithoutAFrame) {
  const uint64_t pc = AddRoutine("", loop_ + return_);
  CallRoutine();
  ExpectWhole({pc});
  if (way_ == WayOfCalling::kThroughStub) ExpectWhole({in_stub_});
}

TEST_P(Unwinding, ALeafThatSavesRegistersAndLeavesTheFramePointerAlone) {
  const uint64_t pc = AddRoutine(save_two_, loop_ + restore_two_ + return_);
  CallRoutine();
  ExpectWhole({routine_});
  thread_.Push(1);
  thread_.Push(in_outer_);  // A saved register may hold anything.
  ExpectWhole({pc});
}

TEST_P(Unwinding, EveryPartOfAFunctionWithAFramePointer) {
  const uint64_t in_body = AddRoutine(prologue_, loop_ + epilogue_);
  const uint64_t at_return = program_.next_address();
  program_.Append(return_);
  CallRoutine();
  ExpectWhole({routine_});
  ExpectWhole({at_return});
  thread_.EnterFrame(kCallerFrameBytes);
  thread_.link = in_body;  // As after a call of its own.
  ExpectWhole({in_body});
}

TEST_P(Unwinding, AssemblyThatCallsOnWithoutAFramePointer) {
  const uint64_t leaf = AddRoutine("", loop_ + return_);
  AddRoutine(save_for_call_, "");
  const uint64_t in_routine = program_.AppendCall(leaf);
  program_.Append(program_.Code({0x5b}, {0xa8c17bf3}) + return_);  // pop %rbx, or ldp x19,x30,[sp],16
  CallRoutine();
  if (!is_x86_) thread_.Push(thread_.link);
  thread_.Push(1);
  thread_.Call(in_routine);
  ExpectWhole({leaf, in_routine});
}

TEST_P(Unwinding, ARoutineThatNeverReturnsIsReadFromItsSymbol) {
  const uint64_t pc = AddRoutine(save_two_, endless_loop_);
  program_.AddSymbol(routine_);
  CallRoutine();
  thread_.sp -= 16;
  ExpectWhole({pc});
}

TEST_P(Unwinding, OrFromItsPrologue) {
  const uint64_t pc = AddRoutine(prologue_, endless_loop_);
  CallRoutine();
  thread_.EnterFrame(kCallerFrameBytes);
  thread_.Write(is_x86_ ? thread_.sp + 8 : thread_.sp + 16, in_outer_);  // A leftover among its variables.
  ExpectWhole({pc});
}

TEST_P(Unwinding, WithNeitherItsCallerIsProvenOrItIsMarked) {
  const uint64_t pc = AddRoutine(save_two_, endless_loop_);
  CallRoutine();
  thread_.sp -= 16;
  const bool call_names_it = way_ == WayOfCalling::kDirect || way_ == WayOfCalling::kTailCall;
  if (call_names_it && is_x86_) return ExpectWhole({pc});
  ExpectMarked(pc);
}

TEST_P(Unwinding, ARoutineThatHidesItsStackPointerIsMarked) {
  // mov %rbx,%rsp, or mov sp,x19
  const std::string switch_stacks = program_.Code({0x48, 0x89, 0xdc}, {0x9100027f});
  const uint64_t pc = AddRoutine(switch_stacks, loop_ + switch_stacks + return_);
  program_.AddSymbol(routine_);
  CallRoutine();
  thread_.sp -= 64;
  ExpectMarked(pc);
}

TEST_P(Unwinding, TheFunctionAfterACallThatNeverReturnsIsNotTakenForTheRest) {
  const uint64_t leaf = AddRoutine("", loop_ + return_);
  AddRoutine(prologue_, "");
  const uint64_t in_routine = program_.AppendCall(leaf);
  program_.Append(save_two_ + restore_two_ + return_);
  CallRoutine();
  thread_.EnterFrame(kCallerFrameBytes);
  if (is_x86_) thread_.Write(thread_.sp, in_outer_);  // Where that function's return address would be.
  thread_.Call(in_routine);
  ExpectWhole({leaf, in_routine});
}

TEST_P(Unwinding, TheEndOfTheCopyInCodeWithFramePointersIsToldAsSuch) {
  const uint64_t pc = AddRoutine(prologue_, loop_ + epilogue_ + return_);
  CallRoutine();
  thread_.EnterFrame(kCallerFrameBytes);
  EXPECT_EQ(UnwindAt(pc, 8).end, StackEnd::kCopyExhausted);
}

// How a fibre starts does not depend on any caller, and only a pointer leads to generated code.
class UnwindingByPointer : public Unwinding {};

TEST_P(UnwindingByPointer, GeneratedCodeWithAFramePointer) {
  CallRoutine();
  thread_.EnterFrame(80);
  ExpectWhole({kGenerated});
}

TEST_P(UnwindingByPointer, GeneratedCodeWithoutAFrameKeepsItsCaller) {
  CallRoutine();
  ExpectWhole({kGenerated});
}

TEST_P(UnwindingByPointer, GeneratedCodeThatHasSavedItsReturnAddressElsewhereIsMarked) {
  CallRoutine();
  if (!is_x86_) thread_.Push(std::exchange(thread_.link, kGenerated));
  thread_.Push(1);
  ExpectMarked(kGenerated);
}

TEST_P(UnwindingByPointer, GeneratedCodeAtAnyDepth) {
  CallRoutine();
  std::vector<uint64_t> expected(1501, kGenerated);
  for (size_t depth = 1; depth < expected.size(); ++depth) {
    thread_.EnterFrame(32);
    thread_.Call(kGenerated);
  }
  thread_.EnterFrame(32);
  expected.insert(expected.end(), {in_caller_, in_outer_, in_root_});
  const UnwoundStack whole = MadeProcess(arch_, program_).UnwindStopped(thread_, kGenerated);
  EXPECT_EQ(whole.addresses, expected);
  EXPECT_EQ(whole.end, StackEnd::kComplete);
  EXPECT_EQ(UnwindAt(kGenerated).end, StackEnd::kCopyExhausted);
}

TEST_P(UnwindingByPointer, AFibreIsWholeAtAReturnAddressThatNoCallMade) {
  const uint64_t pc = AddRoutine(prologue_, loop_ + epilogue_ + return_);
  const uint64_t finish = program_.Append(trap_ + trap_);
  program_.Append(trap_);
  thread_.Call(finish);
  thread_.EnterFrame(kCallerFrameBytes);
  EXPECT_THAT(UnwindAt(pc), testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(pc, finish)));
}

TEST_P(UnwindingByPointer, AndAtATrampolineThatKeepsNoReturnAddress) {
  const uint64_t pc = AddRoutine("", loop_ + return_);
  const uint64_t trampoline = program_.next_address();
  const uint64_t in_trampoline = program_.AppendIndirectCall();
  program_.Append(trap_);
  program_.AddSymbol(trampoline);
  thread_.Call(in_trampoline);
  EXPECT_THAT(UnwindAt(pc), testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(pc, in_trampoline)));
}

TEST_P(UnwindingByPointer, ButNotAtGarbage) {
  const uint64_t pc = AddRoutine("", loop_ + return_);
  thread_.Call(0xdead0000);
  ExpectMarked(pc);
}

class UnwindingOnAarch64 : public Unwinding {};

TEST_P(UnwindingOnAarch64, TheHeadOfThePltPushesAPair) {
  const uint64_t pc =
      AddRoutine(MachineWords({0xa9bf7bf0}), MachineWords({0x90000010, 0xf9400211, 0xd61f0220}));
  program_.AddStubSection(routine_);
  CallRoutine();
  ExpectWhole({routine_});
  thread_.sp -= 16;
  ExpectWhole({pc});
}

TEST_P(UnwindingOnAarch64, AFrameThatHoldsAnSveVector) {
  // addvl sp,sp,-1; stp x29,x30,[sp,-16]!; mov x29,sp
  const uint64_t pc = AddRoutine(MachineWords({0x043f57ff, 0xa9bf7bfd, 0x910003fd}), loop_);
  // CFA = sp + 16 + 8 * VG, with x29 at sp and x30 above it.
  const std::string cfa = MachineBytes({DW_CFA_def_cfa_expression, 8, DW_OP_breg31, 16, DW_OP_bregx, 46, 0,
                                        DW_OP_lit8, DW_OP_mul, DW_OP_plus});
  const std::string fp = MachineBytes({DW_CFA_expression, 29, 2, DW_OP_breg31, 0});
  const std::string link = MachineBytes({DW_CFA_expression, 30, 2, DW_OP_breg31, 8});
  program_.AddRules(routine_, cfa + fp + link);
  CallRoutine();
  thread_.EnterFrame(16 + 64);
  ExpectWhole({pc});  // By the frame record, where the kernel does not tell the length.
  thread_.fp = 0;
  ExpectWhole({pc});  // By trying each length.
  thread_.others.vector_granules = 8;
  ExpectWhole({pc});
}

std::string NameOfUnwindingCase(const testing::TestParamInfo<Unwinding::ParamType>& test) {
  constexpr const char* kWays[] = {"direct", "indirect", "stub", "tail_call"};
  const std::string arch = std::get<0>(test.param)->name();
  return arch + "_" + kWays[static_cast<size_t>(std::get<1>(test.param))];
}

const auto kBothArchitectures = testing::Values(&x86_64::kArch, &aarch64::kArch);

INSTANTIATE_TEST_SUITE_P(Made, Unwinding,
                         testing::Combine(kBothArchitectures,
                                          testing::Values(WayOfCalling::kDirect, WayOfCalling::kIndirect,
                                                          WayOfCalling::kThroughStub,
                                                          WayOfCalling::kTailCall)),
                         NameOfUnwindingCase);
INSTANTIATE_TEST_SUITE_P(Made, UnwindingByPointer,
                         testing::Combine(kBothArchitectures, testing::Values(WayOfCalling::kIndirect)),
                         NameOfUnwindingCase);
INSTANTIATE_TEST_SUITE_P(Made, UnwindingOnAarch64,
                         testing::Values(std::tuple(&aarch64::kArch, WayOfCalling::kDirect)),
                         NameOfUnwindingCase);

}  // namespace
}  // namespace xprof
