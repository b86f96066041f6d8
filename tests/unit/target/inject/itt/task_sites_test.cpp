#include "target/inject/itt/task_sites.h"

#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace xprof::tracer {
namespace {

TEST(IttSites, AreFoundByDomainAndName) {
  const auto cache = std::make_unique<IttSiteCache>();
  const char names[2] = {};
  cache->Add(&names[0], &names[1], kMaxTraceSites);
  EXPECT_EQ(cache->Find(&names[0], &names[1]), kMaxTraceSites);
  EXPECT_EQ(cache->Find(&names[1], &names[0]), kNoSite);
}

TEST(IttSites, NamesThatCollideKeepTheirOwnSites) {
  // Among this many, about 190 pairs start at the same entry.
  const auto cache = std::make_unique<IttSiteCache>();
  const std::vector<char> names(7000);
  for (uint32_t index = 0; index < names.size(); ++index) cache->Add(nullptr, &names[index], index + 1);
  for (uint32_t index = 0; index < names.size(); ++index)
    ASSERT_EQ(cache->Find(nullptr, &names[index]), index + 1);
}

}  // namespace
}  // namespace xprof::tracer
