#include "host/symbols/names/bounded_names.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/symbols/names/names.h"

namespace xprof {
namespace {

// Sum<T, T>, nested `depth` deep around int, as GCC mangles it. `sum_index` is the substitution that stands
// for Sum: its number in the order of first mention, counting from zero.
std::string NestedSums(int depth, int sum_index) {
  const auto substitution = [](int index) {
    constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return index == 0 ? std::string("S_") : "S" + std::string(1, kDigits.at(index - 1)) + "_";
  };
  std::string type = "3SumI";
  for (int level = 1; level < depth; ++level) type += substitution(sum_index) + "I";
  type += "iiE";
  for (int level = 1; level < depth; ++level) type += substitution(sum_index + level) + "E";
  return type;
}

TEST(BoundedNames, ANameWithinTheLimitIsWhole) {
  EXPECT_EQ(Demangle("_Z8evaluateI" + NestedSums(2, 1) + "Evv").name,
            "evaluate<Sum<Sum<int, int>, Sum<int, int> > >");
  EXPECT_THAT(Demangle("_Z8evaluateI" + NestedSums(10, 1) + "Evv").name, testing::EndsWith("> >"));
}

// Whole, each of these would take 100 GB.
TEST(BoundedNames, HugeNamesKeepTheirScopesAndStayDistinct) {
  const FunctionName first = Demangle("_ZN6SolverI" + NestedSums(33, 1) + "E3runEv");
  const FunctionName second = Demangle("_ZN6SolverI" + NestedSums(34, 1) + "E3runEv");
  EXPECT_THAT(first.name, testing::MatchesRegex("Solver<\\.\\.\\.>::run#[0-9a-f]{12}"));
  EXPECT_EQ(first.full_name, first.name);
  EXPECT_NE(first.name, second.name);
}

TEST(BoundedNames, HugeParametersLeaveTheNameAlone) {
  const FunctionName names = Demangle("_Z5solve" + NestedSums(33, 0));
  EXPECT_EQ(names.name, "solve");
  EXPECT_THAT(names.full_name, testing::StartsWith("solve#"));
}

TEST(BoundedNames, APlainNameLosesItsEnd) {
  const std::string start(2 * kMaxNameBytes, 'x');
  EXPECT_EQ(Demangle(start + "a").name.size(), kMaxNameBytes);
  EXPECT_NE(Demangle(start + "a").name, Demangle(start + "b").name);
}

}  // namespace
}  // namespace xprof
