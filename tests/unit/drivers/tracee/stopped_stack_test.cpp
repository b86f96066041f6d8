#include "drivers/tracee/stopped_stack.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

// Reads word after word upwards from the stack pointer, and returns the first address that fails.
uint64_t EndOfReadableStack(uint64_t sp, uint64_t limit_bytes) {
  FakeKernel kernel;
  for (uint64_t address = sp; address < kFakeMemoryEnd; address += sizeof address)
    kernel.Poke(address, address);
  std::string buffer;
  StoppedStack stack(kernel, kFakePid, buffer, limit_bytes);
  uint64_t address = sp;
  uint64_t value = 0;
  while (stack.Read(address, value) && value == address) address += sizeof address;
  return address;
}

TEST(StoppedStack, ItReachesTheEndOfTheMappedMemory) {
  EXPECT_EQ(EndOfReadableStack(kFakeSp + 800, /*limit_bytes=*/0), kFakeMemoryEnd);
}

TEST(StoppedStack, ALimitCountsFromTheStackPointerAndNotFromItsPage) {
  EXPECT_EQ(EndOfReadableStack(kFakeSp + 800, /*limit_bytes=*/20000), kFakeSp + 20800);
}

}  // namespace
}  // namespace xprof
