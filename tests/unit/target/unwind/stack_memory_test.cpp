#include "target/unwind/stack_memory.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

constexpr uint64_t kWindowStart = 0x1000;
constexpr char kWindowBytes[16] = {1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0};

StackMemory CopiedWindow() { return {kWindowStart, kWindowBytes, sizeof kWindowBytes}; }

TEST(StackWindow, GivesOnlyWholeWords) {
  StackMemory memory = CopiedWindow();
  uint64_t word = 0;
  ASSERT_TRUE(memory.Read(kWindowStart + 8, word));
  EXPECT_EQ(word, 0x400000003U);
  EXPECT_FALSE(memory.missed());

  EXPECT_FALSE(memory.Read(kWindowStart + 9, word));
  EXPECT_FALSE(memory.Read(kWindowStart - 1, word));
  EXPECT_TRUE(memory.missed());
  EXPECT_EQ(memory.last_read(), kWindowStart + 8);
  EXPECT_TRUE(StackMemory(kWindowStart, kWindowBytes, 7).empty());
}

TEST(StackWindow, HasTheWordsOfItsTarget) {
  StackMemory memory = CopiedWindow();
  memory.SetWordBytes(4);
  uint64_t word = 0;
  ASSERT_TRUE(memory.Read(kWindowStart + 12, word));
  EXPECT_EQ(word, 4U);
  EXPECT_FALSE(memory.WasAskedOutside(kWindowStart, 16));
  EXPECT_FALSE(memory.Read(kWindowStart + 13, word));
}

TEST(StackWindow, TellsWhetherASmallerCopyWouldHaveDone) {
  StackMemory memory = CopiedWindow();
  EXPECT_FALSE(memory.WasAskedOutside(kWindowStart, 0));
  uint64_t word = 0;
  ASSERT_TRUE(memory.Read(kWindowStart + 4, word));
  EXPECT_FALSE(memory.WasAskedOutside(kWindowStart, 12));
  EXPECT_TRUE(memory.WasAskedOutside(kWindowStart, 11));
  EXPECT_TRUE(memory.WasAskedOutside(kWindowStart + 5, 100));
}

TEST(StackWindow, APeekLeavesNoTrace) {
  StackMemory memory = CopiedWindow();
  uint64_t word = 0;
  EXPECT_TRUE(memory.Peek(kWindowStart + 8, word));
  EXPECT_FALSE(memory.Peek(kWindowStart + 64, word));
  EXPECT_FALSE(memory.missed());
  EXPECT_FALSE(memory.WasAskedOutside(kWindowStart, 0));
}

TEST(StackWindow, ASubclassMayMoveIt) {
  struct MovingWindow : StackMemory {
    bool MoveWindow(uint64_t /*address*/) override {
      SetWindow(kWindowStart, kWindowBytes, sizeof kWindowBytes);
      return true;
    }
  } memory;
  uint64_t word = 0;
  EXPECT_TRUE(memory.Read(kWindowStart, word));
  EXPECT_FALSE(memory.Read(kWindowStart + 64, word)) << "the new window does not hold it";
}

}  // namespace
}  // namespace xprof
