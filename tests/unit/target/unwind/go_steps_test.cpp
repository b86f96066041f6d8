// Go's changes of stack, on a runtime that the tests make up.
#include <dwarf.h>
#include <gmock/gmock.h>

#include <utility>

#include "tests/unit/target/unwind/made_go_table.h"
#include "tests/unit/target/unwind/made_process.h"

namespace xprof {
namespace {

// The parameter's second part is the table's magic number: Go 1.18's, or Go 1.20's.
class GoUnwinding : public testing::TestWithParam<std::tuple<const Arch*, uint32_t>> {
 protected:
  static constexpr uint8_t kPlain = MadeGoTable::kPlain;
  static constexpr uint8_t kTopFrame = MadeGoTable::kTopFrame;
  static constexpr uint8_t kWritesSp = MadeGoTable::kWritesSp;
  static constexpr uint8_t kAssembly = MadeGoTable::kAssembly;
  static constexpr int32_t kFrameBytes = 32;
  // The runtime's structures, and the thread's own stack, lie below the goroutine's stack.
  static constexpr uint64_t kUserGoroutine = MadeThread::kMemoryStart;
  static constexpr uint64_t kSystemGoroutine = kUserGoroutine + 0x200;
  static constexpr uint64_t kThread = kUserGoroutine + 0x400;
  static constexpr uint64_t kSystemStack = kUserGoroutine + 0x2000;

  struct Function {
    uint64_t entry;
    uint64_t after_call;
  };

  // It is one call, of `callee` or through a pointer, and a trap.
  Function Add(const std::string& name, int32_t frame_bytes, uint8_t flags, uint64_t callee = 0) {
    Function function{program_.next_address()};
    function.after_call = callee != 0 ? program_.AppendCall(callee) : program_.AppendIndirectCall();
    program_.Append(MachineWords({is_x86_ ? 0xcccccccc : 0xd4200000}));
    table_.Add(name, function.entry, flags, {{program_.next_address() - function.entry, frame_bytes}});
    return function;
  }

  void Enter(uint64_t return_address, int32_t frame_bytes) {
    thread_.Call(return_address);
    thread_.sp -= frame_bytes;
    if (!is_x86_ && frame_bytes != 0) thread_.Write(thread_.sp, thread_.link);
  }

  // A goroutine whose main.main has called the function.
  void RunGoroutineInto(const Function& function, int32_t frame_bytes) {
    in_main_ = Add("main.main", kFrameBytes, kPlain, function.entry).after_call;
    in_root_ = Add("runtime.goexit", 0, kTopFrame | kAssembly).after_call;
    Enter(in_root_, kFrameBytes);
    Enter(in_main_, frame_bytes);
  }

  void MoveToSystemStack() {
    thread_.Write(kUserGoroutine + 56, std::exchange(thread_.sp, kSystemStack));  // g.sched.sp
    thread_.Write(kSystemGoroutine + 48, kThread);                                // g.m
    thread_.Write(kThread + 192, kUserGoroutine);                                 // m.curg
    thread_.others.Set(is_x86_ ? 14 : 28, kSystemGoroutine);
  }

  MadeProcess Process() {
    program_.go_table = table_.Bytes();
    return {arch_, program_};
  }

  void ExpectWholeOnlyWhenStopped(uint64_t pc, uint64_t in_switch) {
    EXPECT_THAT(
        Process().UnwindStopped(thread_, pc),
        testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(pc, in_switch, in_main_, in_root_)));
    EXPECT_THAT(Process().UnwindCopy(thread_, pc, 1024),
                testing::FieldsAre(StackEnd::kCopyExhausted, testing::ElementsAre(pc, in_switch)));
  }

  const Arch* const arch_ = std::get<0>(GetParam());
  const bool is_x86_ = arch_ == &x86_64::kArch;
  const int32_t switch_frame_bytes_ = is_x86_ ? 0 : 16;
  MadeProgram program_{arch_};
  MadeGoTable table_{arch_, std::get<1>(GetParam())};
  MadeThread thread_{arch_};
  uint64_t in_main_ = 0;
  uint64_t in_root_ = 0;
};

TEST_P(GoUnwinding, AGoroutineIsWholeAtItsRoot) {
  const Function leaf = Add("main.leaf", 0, kPlain);
  RunGoroutineInto(leaf, 0);
  EXPECT_THAT(Process().UnwindCopy(thread_, leaf.entry),
              testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(leaf.entry, in_main_, in_root_)));
  EXPECT_EQ(Process().UnwindCopy(thread_, leaf.entry, 0).end, StackEnd::kCopyExhausted);
}

TEST_P(GoUnwinding, TheSchedulerIsWholeAtMcall) {
  const Function schedule = Add("runtime.schedule", kFrameBytes, kPlain);
  const Function mcall = Add("runtime.mcall", 0, kWritesSp | kAssembly);
  Enter(mcall.after_call, kFrameBytes);
  EXPECT_THAT(
      Process().UnwindCopy(thread_, schedule.entry),
      testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(schedule.entry, mcall.after_call)));
}

TEST_P(GoUnwinding, WorkOnTheSystemStackLeadsBackToItsGoroutine) {
  const Function work = Add("runtime.gcDrain", kFrameBytes, kPlain);
  const Function change = Add("runtime.systemstack", switch_frame_bytes_, kWritesSp | kAssembly);
  RunGoroutineInto(change, switch_frame_bytes_);
  MoveToSystemStack();
  Enter(change.after_call, kFrameBytes);
  ExpectWholeOnlyWhenStopped(work.entry, change.after_call);

  thread_.Write(kUserGoroutine + 56, MadeThread::kStackTop - 64 - kFrameBytes + (is_x86_ ? 24 : 0));
  EXPECT_TRUE(IsIncomplete(Process().UnwindStopped(thread_, work.entry).end)) << "that frame did not call it";
}

// The vDSO is such code.
TEST_P(GoUnwinding, SoDoesForeignCodeThatBorrowsTheGoroutinesRegister) {
  const uint8_t goroutine_register = is_x86_ ? 14 : 28;
  const uint8_t sp_register = is_x86_ ? 7 : 31;
  const uint64_t borrower = program_.next_address();
  program_.Append(MachineWords({0, 0}));
  std::string rules = MachineBytes({DW_CFA_def_cfa, sp_register, 16});
  rules += MachineBytes({DW_CFA_offset_extended, goroutine_register, 2});
  if (is_x86_) rules += MachineBytes({DW_CFA_offset_extended, 16, 1});  // The return address.
  program_.AddRules(borrower, rules);
  const Function work = Add("runtime.gcDrain", kFrameBytes, kPlain);
  const Function change = Add("runtime.systemstack", switch_frame_bytes_, kWritesSp | kAssembly);
  RunGoroutineInto(change, switch_frame_bytes_);
  MoveToSystemStack();
  Enter(change.after_call, kFrameBytes);
  thread_.Call(work.after_call);
  if (!is_x86_) thread_.Push(0);  // Its stack stays aligned to 16 bytes.
  thread_.Push(kSystemGoroutine);
  thread_.others.Set(goroutine_register, 12345);

  EXPECT_THAT(
      Process().UnwindStopped(thread_, borrower),
      testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(borrower, work.after_call,
                                                                   change.after_call, in_main_, in_root_)));
}

TEST_P(GoUnwinding, SoDoesACallOfC) {
  const uint64_t in_c = program_.Append(MachineWords({0, 0}));
  program_.Append(is_x86_ ? MachineBytes({0xc3}) : MachineWords({0xd65f03c0}));  // ret
  const Function change = Add("runtime.asmcgocall", switch_frame_bytes_, kWritesSp | kAssembly);
  RunGoroutineInto(change, switch_frame_bytes_);
  const uint64_t depth = MadeThread::kStackTop - std::exchange(thread_.sp, kSystemStack);
  thread_.Write(kUserGoroutine + 8, MadeThread::kStackTop);  // g.stack.hi
  thread_.Write(thread_.sp + (is_x86_ ? 48 : 0), kUserGoroutine);
  thread_.Write(thread_.sp + (is_x86_ ? 40 : 8), depth);
  thread_.Call(change.after_call);
  ExpectWholeOnlyWhenStopped(in_c, change.after_call);
}

TEST_P(GoUnwinding, ACallOfCWithoutAGoroutineKeepsTheStackPointer) {
  const Function work = Add("work", kFrameBytes, kPlain);
  const Function change = Add("runtime.asmcgocall", 16, kWritesSp | kAssembly);  // As since Go 1.21.
  RunGoroutineInto(change, 16);
  const uint64_t sp = std::exchange(thread_.sp, kSystemStack);
  thread_.Write(thread_.sp + (is_x86_ ? 0 : 8), sp);
  Enter(change.after_call, kFrameBytes);
  ExpectWholeOnlyWhenStopped(work.entry, change.after_call);
}

TEST_P(GoUnwinding, AFunctionThatHasNotChangedStacksYetHasItsCallerOnThisOne) {
  const Function change = Add("runtime.systemstack", switch_frame_bytes_, kWritesSp | kAssembly);
  RunGoroutineInto(change, switch_frame_bytes_);
  EXPECT_THAT(
      Process().UnwindCopy(thread_, change.entry),
      testing::FieldsAre(StackEnd::kComplete, testing::ElementsAre(change.entry, in_main_, in_root_)));
}

TEST_P(GoUnwinding, ButNotACallerThatHasCalledAnotherFunction) {
  const Function change = Add("runtime.systemstack", switch_frame_bytes_, kWritesSp | kAssembly);
  RunGoroutineInto(Add("main.other", switch_frame_bytes_, kPlain), switch_frame_bytes_);
  EXPECT_THAT(Process().UnwindCopy(thread_, change.entry).addresses, testing::ElementsAre(change.entry));
}

TEST_P(GoUnwinding, AnyOtherChangeOfStacksIsFollowedByTheFramePointer) {
  const Function work = Add("vdso", kFrameBytes, kPlain);
  const Function change = Add("runtime.nanotime1", 16, kWritesSp | kAssembly);
  RunGoroutineInto(change, 16);
  thread_.fp = is_x86_ ? thread_.sp + 8 : thread_.sp - 8;  // Just below the return address.
  thread_.sp = kSystemStack;
  Enter(Add("main.earlier", 0, kTopFrame, change.entry).after_call, 16);  // This only looks like its frame.
  Enter(change.after_call, kFrameBytes);
  thread_.Write(is_x86_ ? thread_.sp + kFrameBytes - 8 : thread_.sp - 8, thread_.fp);
  ExpectWholeOnlyWhenStopped(work.entry, change.after_call);
}

TEST_P(GoUnwinding, NestedCallbacksFromCEachLeadToTheirOwnFrame) {
  const Function work = Add("main.callback", kFrameBytes, kPlain);
  const Function callback = Add("runtime.cgocallback", kFrameBytes, kAssembly);
  const Function outer_caller = Add("outer", 0, kTopFrame, callback.entry);
  const Function inner_caller = Add("inner", kFrameBytes, kPlain, callback.entry);
  const uint64_t earlier_sp_offset = is_x86_ ? 0 : 16;

  thread_.sp = kSystemStack + 0x1000;
  Enter(outer_caller.after_call, kFrameBytes);
  const uint64_t outer_sp = thread_.sp;
  thread_.sp = kSystemStack;  // So the inner caller's own caller has no frame just above it.
  Enter(callback.after_call, kFrameBytes);
  Enter(inner_caller.after_call, kFrameBytes);
  thread_.Write(thread_.sp + earlier_sp_offset, outer_sp);

  thread_.Write(kSystemGoroutine + 56, thread_.sp);  // g.sched.sp
  thread_.Write(kUserGoroutine + 48, kThread);       // g.m
  thread_.Write(kThread, kSystemGoroutine);          // m.g0
  thread_.others.Set(is_x86_ ? 14 : 28, kUserGoroutine);
  thread_.sp = MadeThread::kStackTop - 256;
  Enter(callback.after_call, kFrameBytes);

  const auto addresses = testing::ElementsAre(work.entry, callback.after_call, inner_caller.after_call,
                                              callback.after_call, outer_caller.after_call);
  EXPECT_THAT(Process().UnwindStopped(thread_, work.entry),
              testing::FieldsAre(StackEnd::kComplete, addresses));
}

TEST_P(GoUnwinding, APreemptionLeadsToTheInstructionThatItInterrupted) {
  const Function preempt = Add("runtime.asyncPreempt", kFrameBytes, kAssembly);
  const Function leaf = Add("main.leaf", 0, kPlain);
  RunGoroutineInto(leaf, 0);
  if (!is_x86_) {
    thread_.sp -= 16;
    thread_.Write(thread_.sp, thread_.link);
  }
  Enter(leaf.entry, kFrameBytes);
  const auto addresses = testing::ElementsAre(preempt.entry, leaf.entry, in_main_, in_root_);
  EXPECT_THAT(Process().UnwindStopped(thread_, preempt.entry),
              testing::FieldsAre(StackEnd::kComplete, addresses));
}

INSTANTIATE_TEST_SUITE_P(Made, GoUnwinding,
                         testing::Combine(testing::Values(&x86_64::kArch, &aarch64::kArch),
                                          testing::Values(0xfffffff0, 0xfffffff1)),
                         [](const auto& test) {
                           const bool is_go_1_18 = std::get<1>(test.param) == kGo118Magic;
                           return std::get<0>(test.param)->name() +
                                  std::string(is_go_1_18 ? "_go1_18" : "_go1_20");
                         });

}  // namespace
}  // namespace xprof
