#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "target/base/bytes.h"
#include "tests/unit/host/code/made_code.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Loops, Nest) {
  // 100: xor; 102: xor; 104: jne 102; 106: jne 100; 108: ret
  MadeCode made("31c0 31c9 75fc 75f8 c3");
  EXPECT_THAT(made.LoopsAround(0x104), ElementsAre(0x102, 0x100));
  EXPECT_THAT(made.LoopsAround(0x106), ElementsAre(0x100));
  EXPECT_THAT(made.LoopsAround(0x108), IsEmpty());
}

TEST(Loops, AJumpBackToSharedCodeIsNoLoop) {
  // 100: jne 105; 102: xor; 104: ret; 105: xor; 107: jmp 102
  MadeCode made("7503 31c0 c3 31c9 ebf9");
  EXPECT_THAT(made.LoopsAround(0x102), IsEmpty());
  EXPECT_THAT(made.LoopsAround(0x107), IsEmpty());
}

TEST(Loops, ACallThatNeverReturnsClosesNone) {
  // 100: jne 109; 102: xor; 104: call 200; 109: jmp 102
  const std::string code = "7507 31c0 e8f7000000 ebf7";
  EXPECT_EQ(MadeCode(code).LoopsAround(0x102).size(), 1U);
  MadeCode made(code);
  made.symbols.code[0].callees = {{.address = 0x200, .name = "__assert_fail@plt"}};
  EXPECT_THAT(made.LoopsAround(0x102), IsEmpty());
}

TEST(Loops, HoldTheCasesOfASwitch) {
  // 100: jmp rax; 102: nop; 103: xor; 105: jmp 100; 107: xor; 109: jne 100; 10b: ret
  MadeCode made("ffe0 90 31c0 ebf9 31c9 75f5 c3");
  EXPECT_THAT(made.LoopsAround(0x103), ElementsAre(0x100));
  EXPECT_THAT(made.LoopsAround(0x107), ElementsAre(0x100));
  EXPECT_THAT(made.LoopsAround(0x102), IsEmpty());
}

TEST(Loops, ACaseGoesToTheSwitchBeforeItInTheSource) {
  // 100: jmp rax; 102: jne 100; 104: jmp rcx; 106: jne 104; 108: ret; 109: jmp 102, a case of the first
  // switch
  MadeCode made("ffe0 75fc ffe1 75fc c3 ebf7");
  made.symbols.code[0].lines = {{0, 1, 10}, {2, 1, 13}, {4, 1, 20}, {6, 1, 23}, {9, 1, 11}};
  EXPECT_THAT(made.LoopsAround(0x109), ElementsAre(0x100));
  EXPECT_THAT(made.LoopsAround(0x106), ElementsAre(0x104));
}

TEST(Loops, HoldAColdPartThatLiesBeforeTheirFunction) {
  // f0: xor; f2: jmp 104 | 100: xor; 102: je f0; 104: jne 100; 106: ret
  MadeCode made("31c0 74ec 75fa c3");
  made.symbols.code.push_back(
      {.address = 0xf0, .bytes = CodeFromHex("31c9 eb10"), .function_address = 0x100});
  EXPECT_THAT(made.LoopsAround(0xf0), ElementsAre(0x100));
}

TEST(Loops, OverlappingBlocksOfADamagedResultAreLeftOut) {
  MadeCode made("31c0 75fc c3");
  made.symbols.code.push_back({.address = 0xff, .bytes = "", .function_address = 0x100});
  made.symbols.code.push_back({.address = 0x102, .bytes = CodeFromHex("c3"), .function_address = 0x100});
  made.symbols.code.push_back(
      {.address = UINT64_MAX, .bytes = CodeFromHex("31c0 c3"), .function_address = 0x100});
  EXPECT_EQ(made.Analyzed().flow.instructions().size(), 3U);
}

TEST(Loops, MayNestAsDeepAsAFunctionHasRoomFor) {
  constexpr int32_t kDepth = 50000;
  constexpr int32_t kHeaderBytes = 2;
  constexpr int32_t kBranchBytes = 6;
  MadeCode made("");
  std::string& code = made.symbols.code[0].bytes;
  for (int32_t level = 0; level < kDepth; ++level) code += CodeFromHex("31c0");
  for (int32_t level = 1; level <= kDepth; ++level) {
    code += CodeFromHex("0f85");
    AppendFixed(code, -level * (kHeaderBytes + kBranchBytes));
  }

  const AnalyzedFunction& function = made.Analyzed();
  for (uint32_t header = 0; header < kDepth; ++header) {
    ASSERT_EQ(function.loops.DepthOf(header), header + 1);
    ASSERT_THAT(ControlsOfLoop(function.flow, function.loops, header), ElementsAre(2 * kDepth - 1 - header));
  }
}

// Every instruction has two bytes, so that any jump lands on one.
std::string RandomJumps(std::mt19937& random, int count) {
  const char* const opcodes[] = {"75", "75", "eb"};
  std::string hex;
  for (int index = 0; index < count; ++index) {
    const unsigned kind = random() % 5;
    const int target = static_cast<int>(random() % count);
    const std::string distance = ToHex(std::string(1, static_cast<char>(2 * (target - index - 1))));
    hex += kind < std::size(opcodes) ? opcodes[kind] + distance : "31c0";
  }
  return hex;
}

// By instruction and instruction, over one edge or more.
std::vector<std::vector<bool>> Reachability(const FunctionFlow& flow) {
  const size_t count = flow.instructions().size();
  std::vector<std::vector<bool>> reaches(count, std::vector<bool>(count));
  for (uint32_t from = 0; from < count; ++from) {
    for (const uint32_t to : flow.SuccessorsOf(from)) reaches[from][to] = true;
  }
  for (size_t via = 0; via < count; ++via) {
    for (size_t from = 0; from < count; ++from) {
      if (!reaches[from][via]) continue;
      for (size_t to = 0; to < count; ++to) reaches[from][to] = reaches[from][to] || reaches[via][to];
    }
  }
  return reaches;
}

TEST(Loops, TwoInstructionsShareOneJustIfEachReachesTheOther) {
  constexpr int kCount = 14;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 300; ++trial) {
    const std::string hex = RandomJumps(random, kCount);
    MadeCode made(hex);
    const std::vector<std::vector<bool>> reaches = Reachability(made.Analyzed().flow);
    std::vector<uint64_t> outermost;
    for (int index = 0; index < kCount; ++index) {
      const std::vector<uint64_t> loops = made.LoopsAround(MadeCode::kStart + 2 * index);
      outermost.push_back(loops.empty() ? 0 : loops.back());
    }
    for (int first = 0; first < kCount; ++first) {
      for (int second = 0; second < kCount; ++second) {
        const bool share_a_loop = outermost[first] != 0 && outermost[first] == outermost[second];
        ASSERT_EQ(share_a_loop, reaches[first][second] && reaches[second][first]) << hex;
      }
    }
  }
}

}  // namespace
}  // namespace xprof
