#include "drivers/files/memory_match.h"

#include <gtest/gtest.h>

#include "tests/unit/drivers/files/small_library.h"

namespace xprof {
namespace {

TEST(MemoryMatch, EveryByteOfASmallRangeCounts) {
  const std::string file(10000, 'c');
  const Mapping range{.start = 100, .end = 9100, .file_offset = 500};
  EXPECT_TRUE(MatchesMemory(MemorySource(file), range, MemorySource(file)));
  for (const uint64_t address : {99, 100, 4600, 9099, 9100}) {
    std::string memory = file;
    memory[address] = 'x';
    const bool is_outside = address < range.start || address >= range.end;
    EXPECT_EQ(MatchesMemory(MemorySource(file), range, MemorySource(memory)), is_outside) << address;
  }
}

TEST(MemoryMatch, WhatCannotBeReadIsNoMatch) {
  EXPECT_FALSE(MatchesMemory(MemorySource(""), {.start = 0, .end = 10}, MemorySource("")));
  EXPECT_FALSE(MatchesMemory(MemorySource("a"), {.start = 0, .end = 0}, MemorySource("a")));
}

TEST(MemoryMatch, ExcerptsNoticeAnotherHeaderOrOtherCode) {
  const std::string memory = small_library::Loaded();
  const Mapping code{.start = 0x1000, .end = 0x2000, .file_offset = 0x1000};
  const auto excerpts = ChooseExcerpts(MemorySource(small_library::File()), code, MemorySource(memory));
  EXPECT_EQ(CompareExcerpts(excerpts, MemorySource(memory)), MemoryMatch::kSame);
  EXPECT_EQ(CompareExcerpts(excerpts, MemorySource(memory.substr(0, 0x1800))), MemoryMatch::kSame);
  EXPECT_EQ(CompareExcerpts(excerpts, MemorySource("")), MemoryMatch::kUnreadable);
  for (const uint64_t address : {0x300, 0x1000, 0x1fff}) {
    std::string changed = memory;
    changed[address] = 'x';
    EXPECT_EQ(CompareExcerpts(excerpts, MemorySource(changed)), MemoryMatch::kChanged) << address;
  }
}

TEST(MemoryMatch, AHeaderThatMemoryLacksIsNoExcerpt) {
  const MemorySource memory(std::string(0x1000, 'x') + std::string(0x1000, 'c'));
  const Mapping code{.start = 0x1000, .end = 0x2000, .file_offset = 0x1000};
  const auto excerpts = ChooseExcerpts(MemorySource(small_library::File()), code, memory);
  EXPECT_EQ(CompareExcerpts(excerpts, memory), MemoryMatch::kSame);
}

}  // namespace
}  // namespace xprof
