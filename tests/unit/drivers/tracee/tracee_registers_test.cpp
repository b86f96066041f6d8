#include "drivers/tracee/tracee_registers.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

Registers UnwindRegistersWithOwnIndexes(const FakeMachine& machine) {
  FakeKernel kernel(machine);
  FakeThread& thread = kernel.Add(kFakeTask);
  for (size_t index = 0; index < thread.words.size(); ++index) thread.words[index] = index;
  thread.StopFor(SignalInfo(SIGSTOP));
  return kernel.RegistersOf(thread).ForUnwinding();
}

// The indexes are those of sys/reg.h, in the order of the System V ABI's DWARF numbers.
TEST(TraceeRegisters, X86RegistersGetTheirDwarfNumbers) {
  const Registers registers = UnwindRegistersWithOwnIndexes(kFakeX86);
  EXPECT_THAT(std::vector<uint64_t>(registers.values.begin(), registers.values.begin() + 16),
              testing::ElementsAreArray({10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0}));
  EXPECT_FALSE(registers.Has(16));
  EXPECT_EQ(registers.pc, 16U);
}

TEST(TraceeRegisters, ArmRegistersKeepTheirOrder) {
  const Registers registers = UnwindRegistersWithOwnIndexes(kFakeArm);
  for (unsigned number = 0; number < 32; ++number) {
    EXPECT_TRUE(registers.Has(number));
    EXPECT_EQ(registers.values[number], number);
  }
  EXPECT_EQ(registers.pc, 32U);
}

TEST(TraceeRegisters, RiscvHasThePcInThePlaceOfItsZeroRegister) {
  const Registers registers = UnwindRegistersWithOwnIndexes(kFakeRiscv);
  for (unsigned number = 1; number < 32; ++number) EXPECT_EQ(registers.values[number], number);
  EXPECT_EQ(registers.pc, 0U);
}

TEST(TraceeRegisters, AFirstArgumentThatTheKernelHidesIsAskedFor) {
  const SystemCall call{/*number=*/63, {3, kFakeDataAddress, 100}};
  FakeKernel kernel(kFakeRiscv);
  FakeThread& thread = kernel.Add(kFakeTask);
  thread.Enter(call);
  EXPECT_EQ(kernel.RegistersOf(thread).system_call(), call);
  thread.Exit(-ENOSYS);
  EXPECT_EQ(kernel.RegistersOf(thread).result(), -ENOSYS);
}

TEST(TraceeRegisters, A32BitThreadCannotBeLoaded) {
  FakeKernel kernel;
  FakeThread& thread = kernel.Add(kFakeTask);
  thread.is_32_bit = true;
  thread.StopFor(SignalInfo(SIGSTOP));
  EXPECT_FALSE(TraceeRegisters(kernel).Load(kFakePid));
}

}  // namespace
}  // namespace xprof
