#include "target/base/problem.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

Result<int> HalfOf(int number) {
  if (number % 2 != 0) return Problem{"the number is odd", "add one"};
  return number / 2;
}

TEST(AgentResult, HoldsAValueOrItsProblem) {
  EXPECT_EQ(HalfOf(4).value(), 2);
  EXPECT_TRUE(HalfOf(3).failed());
  EXPECT_EQ(HalfOf(3).problem().remedy, "add one");
}

TEST(AgentResultDeathTest, TakingTheValueOfAFailureIsABug) {
  EXPECT_DEATH(HalfOf(3).value(), "xprof: internal error at .*problem.h");
}

}  // namespace
}  // namespace xprof
