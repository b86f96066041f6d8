#include "drivers/perf_event/turns.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/card_events.h"

namespace xprof {
namespace {

TEST(TurnClockTest, TheTurnsOfARoundAreEqualAndFollowTheCostOfTheRoundBefore) {
  TurnClock clock(/*turn_count=*/3);
  std::vector<uint64_t> lengths_ms;
  for (const uint64_t change_ms : {0, 5, 25, 1, 1, 1, 50}) {
    clock.OnTurnBegun(/*now_ns=*/0, change_ms * kMillisecond);
    lengths_ms.push_back(clock.end_ns() / kMillisecond);  // NOLINT(performance-inefficient-vector-operation)
  }
  EXPECT_THAT(lengths_ms, testing::ElementsAre(20, 20, 20, 100, 100, 100, 20));
}

TEST(TurnClockTest, TheOtherTurnsCatchUpWithOneThatRanOver) {
  TurnClock clock(/*turn_count=*/3);
  uint64_t now_ns = kSecond;
  clock.OnTurnBegun(now_ns, /*change_ns=*/0);

  std::string order;
  for (const uint64_t took_ms : {20, 60, 20, 20, 20, 20, 20, 20, 20}) {
    now_ns += took_ms * kMillisecond;
    order += std::to_string(clock.ChooseNextTurn(now_ns));
    clock.OnTurnBegun(now_ns, /*change_ns=*/0);
  }
  EXPECT_EQ(order, "120202012");
}

TEST(TurnsOfGroups, SoftwareEventsTakeNoTurn) {
  const Turns turns = TurnsOf({GroupOf(1, perf::kTypeSoftware, 0), GroupOf(2, perf::kTypeRaw, 1),
                               GroupOf(1, perf::kTypeRaw, 2), GroupOf(1, perf::kTypeHardware, 1)});
  EXPECT_THAT(turns.of_group, testing::ElementsAre(kEveryTurn, 0, 1, 0));
  EXPECT_THAT(turns.event_counts, testing::ElementsAre(3, 1));
}

// Counts by turn how often it is the first of a working thread, which is the last of each family.
std::vector<size_t> FirstTurnsOfWorkers(size_t turn_count, size_t family_count, int family_size) {
  FirstTurns first_turns;
  std::vector<size_t> counts(turn_count);
  for (size_t family = 0; family < family_count; ++family) {
    for (int idler = 1; idler < family_size; ++idler) first_turns.ChooseNext(turn_count);
    ++counts.at(first_turns.ChooseNext(turn_count));
  }
  return counts;
}

TEST(FirstTurnsTest, ATeamIsSpreadEvenlyOverTheTurns) {
  const std::vector<size_t> counts =
      FirstTurnsOfWorkers(/*turn_count=*/9, /*family_count=*/244, /*family_size=*/1);
  EXPECT_THAT(counts, testing::Each(testing::AllOf(testing::Ge(26U), testing::Le(28U))));
}

// The summary calls an event starved when it got under half of its share.
TEST(FirstTurnsTest, IdleThreadsBetweenTheWorkersStarveNoTurn) {
  constexpr size_t kFairCount = 20;
  for (const size_t turn_count : {2, 3, 4, 9}) {
    for (int family_size = 2; family_size <= 12; ++family_size) {
      EXPECT_THAT(FirstTurnsOfWorkers(turn_count, kFairCount * turn_count, family_size),
                  testing::Each(testing::Gt(kFairCount / 2)))
          << turn_count << " turns, families of " << family_size;
    }
  }
}

}  // namespace
}  // namespace xprof
