#include "host/query/inclusive.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "host/query/selection.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

std::map<std::string, uint64_t> InclusiveByFunction(const Profile& profile) {
  const InclusiveGroups all =
      GroupSamplesAndCallers(profile, Query(), {&GetDimension(DimensionId::kFunction)});
  std::map<std::string, uint64_t> weights;
  for (const std::vector<uint32_t>& leaves : {all.groups.leaves, all.callers}) {
    for (const uint32_t leaf : leaves) weights[all.groups.ValuesOf(leaf).front().text] = all.inclusive[leaf];
  }
  return weights;
}

TEST(InclusiveWeights, CountASampleOnceForEachFunctionInItsStack) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  MadeProfile made;
  std::map<std::string, uint64_t> expected;
  for (int sample = 0; sample < 300; ++sample) {
    std::vector<std::string> frames(1 + random() % 8);
    for (std::string& frame : frames) frame = std::string(1, static_cast<char>('a' + random() % 6));
    const uint64_t weight = 1 + random() % 100;
    made.Add(Join(frames, " "), weight);
    for (const std::string& function : std::set(frames.begin(), frames.end())) expected[function] += weight;
  }
  EXPECT_EQ(InclusiveByFunction(made.profile), expected);
}

TEST(InclusiveWeights, NeedNoRecursionForADeepStack) {
  MadeProfile made;
  made.Add("main " + Join(std::vector<std::string>(200000, "descend"), " "), 7);
  EXPECT_THAT(InclusiveByFunction(made.profile),
              testing::ElementsAre(testing::Pair("descend", 7), testing::Pair("main", 7)));
}

TEST(InclusiveWeights, AreOfOneMetric) {
  MadeProfile made;
  made.Add("main work", 5);
  made.AddMetric(MakeMetric(MetricRole::kWaitTime, 1));
  made.Add("main work", 100);
  EXPECT_EQ(InclusiveByFunction(made.profile).at("main"), 5U);
}

TEST(StackFilters, AreAlternativesAndSeeHiddenFrames) {
  MadeProfile made;
  made.Add("main a malloc@libc.so.6", 1);
  made.Add("main b", 2);
  made.Add("main c", 4);
  made.Add("main c b", 8);
  const Selection selection{.stack_filters = {{"malloc"}, {"b"}, {.function = "c", .is_negated = true}},
                            .stack_mode = StackMode::kUserOnly};
  EXPECT_EQ(Selected(std::move(made.profile), selection, Query()).CpuTime()->sampled, 3U);
}

}  // namespace
}  // namespace xprof
