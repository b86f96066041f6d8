#include "drivers/source/process_offers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>

namespace xprof {
namespace {

bool WouldWake(const ProcessOffers& offers) {
  pollfd entry{offers.descriptor(), POLLIN, 0};
  return poll(&entry, 1, /*timeout=*/0) == 1;
}

TEST(ProcessOffers, OnlyANewcomerWakesTheSampler) {
  ProcessOffers offers;
  offers.Offer({7, 3});
  offers.Offer({3, 9});
  EXPECT_TRUE(WouldWake(offers));
  EXPECT_THAT(offers.Take(), ::testing::ElementsAre(7, 3, 9));

  offers.Offer({9});
  EXPECT_FALSE(WouldWake(offers));
  EXPECT_THAT(offers.Take(), ::testing::ElementsAre(9));
}

}  // namespace
}  // namespace xprof
