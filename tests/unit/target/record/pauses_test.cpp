#include "target/record/pauses.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(Pauses, OnlyAChangeCounts) {
  Pauses pauses;
  EXPECT_FALSE(pauses.Set(1, /*is_paused=*/false));
  EXPECT_TRUE(pauses.Set(2, /*is_paused=*/true));
  EXPECT_FALSE(pauses.Set(3, /*is_paused=*/true));
  EXPECT_TRUE(pauses.Contain(4));
}

TEST(Pauses, TheOverlapIsTheNumberOfPausedInstants) {
  Pauses pauses;
  pauses.Set(3, /*is_paused=*/true);
  pauses.Set(6, /*is_paused=*/false);
  pauses.Set(9, /*is_paused=*/true);
  const auto is_paused = [](uint64_t time) { return (time >= 3 && time < 6) || time >= 9; };
  for (uint64_t from = 0; from < 12; ++from) {
    ASSERT_EQ(pauses.Contain(from), is_paused(from));
    uint64_t instants = 0;
    for (uint64_t until = from; until < 12; ++until) {
      ASSERT_EQ(pauses.Overlap(from, until), instants) << from << " to " << until;
      if (is_paused(until)) ++instants;
    }
  }
}

}  // namespace
}  // namespace xprof
