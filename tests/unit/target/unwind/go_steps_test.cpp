// Go's function table and its changes of stack, on a runtime made by hand.
#include <dwarf.h>
#include <gmock/gmock.h>

#include "tests/unit/target/unwind/made_process.h"

namespace xprof {
namespace {

// As in Go's runtime package.
struct PcHeader {
  uint32_t magic;
  uint16_t padding;
  uint8_t pc_quantum;
  uint8_t pointer_bytes;
  uint64_t function_count;
  uint64_t file_count;
  uint64_t text_start;
  uint64_t names;
  uint64_t units;
  uint64_t files;
  uint64_t values;
  uint64_t functions;
};

// The parameter's second part is the table's magic number: Go 1.18's, or Go 1.20's.
class GoUnwinding : public testing::TestWithParam<std::tuple<const Arch*, uint32_t>> {
 protected:
  enum Flag : uint8_t { kPlain = 0, kTopFrame = 1, kWritesSp = 2, kAssembly = 4 };
  static constexpr uint32_t kFrameBytes = 32;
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
  Function Add(const std::string& name, uint32_t frame_bytes, uint8_t flags, uint64_t callee = 0) {
    Function function{program_.next_address()};
    function.after_call = callee != 0 ? program_.AppendCall(callee) : program_.AppendIndirectCall();
    program_.Append(MachineWords({is_x86_ ? 0xcccccccc : 0xd4200000}));
    entries_.push_back(static_cast<uint32_t>(function.entry - MadeProgram::kCodeStart));

    std::string record = MachineWords({entries_.back(), static_cast<uint32_t>(names_.size()), 0, 0,
                                       static_cast<uint32_t>(values_.size()), 0, 0, 0, 0});
    if (magic_ != 0xfffffff0) record += MachineWords({0});
    records_.push_back(record + MachineBytes({0, flags, 0, 0}));
    names_ += name + '\0';
    AppendVarint(values_, 2 * (uint64_t{frame_bytes} + 1));
    AppendVarint(values_, (program_.next_address() - function.entry) / (is_x86_ ? 1 : 4));
    values_ += '\0';
    return function;
  }

  void Enter(uint64_t return_address, uint32_t frame_bytes) {
    thread_.Call(return_address);
    thread_.sp -= frame_bytes;
    if (!is_x86_ && frame_bytes != 0) thread_.Write(thread_.sp, thread_.link);
  }

  // A goroutine whose main.main has called the function.
  void RunGoroutineInto(const Function& function, uint32_t frame_bytes) {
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
    std::string index;
    std::string records;
    for (size_t number = 0; number < entries_.size(); ++number) {
      index +=
          MachineWords({entries_[number], static_cast<uint32_t>(8 * (entries_.size() + 1) + records.size())});
      records += records_[number];
    }
    index += MachineWords({static_cast<uint32_t>(program_.next_address() - MadeProgram::kCodeStart), 0});
    PcHeader header{magic_, 0, static_cast<uint8_t>(is_x86_ ? 1 : 4), 8, entries_.size()};
    header.text_start = MadeProgram::kCodeStart;
    header.names = sizeof header;
    header.values = header.names + names_.size();
    header.functions = header.values + values_.size();
    program_.go_table.clear();
    AppendFixed(program_.go_table, header);
    program_.go_table += names_ + values_ + index + records;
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
  const uint32_t magic_ = std::get<1>(GetParam());
  const bool is_x86_ = arch_ == &x86_64::kArch;
  const uint32_t switch_frame_bytes_ = is_x86_ ? 0 : 16;
  MadeProgram program_{arch_};
  MadeThread thread_{arch_};
  uint64_t in_main_ = 0;
  uint64_t in_root_ = 0;

 private:
  std::vector<uint32_t> entries_;
  std::vector<std::string> records_;
  std::string names_;
  std::string values_ = std::string(1, '\0');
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

INSTANTIATE_TEST_SUITE_P(Made, GoUnwinding,
                         testing::Combine(testing::Values(&x86_64::kArch, &aarch64::kArch),
                                          testing::Values(0xfffffff0, 0xfffffff1)));

}  // namespace
}  // namespace xprof
