#include "gpu/common/site_labels.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace xprof::tracer {
namespace {

std::vector<std::string> LabelsOfLaunch(const KernelDescription& kernel) {
  SiteRequest site;
  DescribeLaunch(kernel, "64", "", site);
  std::vector<std::string> texts;
  texts.reserve(site.labels.size());
  for (const Label& each : site.labels) texts.push_back(each.key + "=" + each.value);
  return texts;
}

TEST(LaunchLabels, SizesShowOnlyTheAxesInUse) {
  EXPECT_EQ(WorkSizeText({1024, 768, 1}, 2), "1024 x 768");
  EXPECT_EQ(UsedAxisCount({8, 1, 1}, {1, 1, 1}), 1u);
  EXPECT_EQ(UsedAxisCount({0, 0, 0}, {8, 2, 1}), 2u);
  EXPECT_EQ(UsedAxisCount({8, 1, 4}, {1, 1, 1}), 3u);
}

TEST(LaunchLabels, AnUnknownBuildHasNoLabels) {
  EXPECT_THAT(LabelsOfLaunch({"add", {}}), testing::ElementsAre("purpose=Compute", "global=64", "local="));
  EXPECT_THAT(LabelsOfLaunch({"add", {"abc", "-O2"}}), testing::IsSupersetOf({"build=abc", "options=-O2"}));
}

TEST(LaunchLabels, KernelsOfOneNameDifferByTheirBuild) {
  const KernelDescription first("add", {"abc", ""});
  EXPECT_EQ(first.hash, KernelDescription("add", {"abc", ""}).hash);
  EXPECT_NE(first.hash, KernelDescription("add", {"abd", ""}).hash);
}

}  // namespace
}  // namespace xprof::tracer
