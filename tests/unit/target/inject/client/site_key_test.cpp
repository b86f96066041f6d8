#include "target/inject/client/site_key.h"

#include <gtest/gtest.h>

#include <set>

namespace xprof::tracer {
namespace {

TEST(TracedSiteKey, EachPartTellsDetailedSitesApart) {
  const std::set<uint64_t> hashes = {SiteKey{}.DetailedHash({}),
                                     SiteKey{}.DetailedHash({1, 2}),
                                     SiteKey{}.DetailedHash({2, 1}),
                                     SiteKey{.call = "clFinish"}.DetailedHash({}),
                                     SiteKey{.kernel_hash = 1}.DetailedHash({}),
                                     SiteKey{.queue_number = 1}.DetailedHash({}),
                                     SiteKey{.global_size = {8, 0, 0}}.DetailedHash({}),
                                     SiteKey{.local_size = {8, 0, 0}}.DetailedHash({})};
  EXPECT_EQ(hashes.size(), 8u);
}

TEST(TracedSiteKey, CoarseSitesMergeQueuesAndSizesButNotDevices) {
  const char device = 0;
  EXPECT_EQ((SiteKey{.queue_number = 1, .global_size = {8, 0, 0}}.CoarseHash()), SiteKey{}.CoarseHash());
  EXPECT_NE(SiteKey{.device = &device}.CoarseHash(), SiteKey{}.CoarseHash());
}

}  // namespace
}  // namespace xprof::tracer
