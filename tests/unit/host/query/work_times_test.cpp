#include "host/query/work_times.h"

#include <gmock/gmock.h>

#include "host/query/selection.h"
#include "tests/unit/hand_made_sides.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;

// Only the host, only a card, both, neither, and not observed.
std::vector<uint64_t> WorkMs(const Profile& profile) {
  const WorkTimes times = WorkTimesOf(profile).value();
  return {times.only_host_ns / kMillisecond, times.only_card_ns / kMillisecond, times.both_ns / kMillisecond,
          times.neither_ns / kMillisecond, times.unobserved_ns / kMillisecond};
}

class WorkOfSides : public testing::Test {
 protected:
  WorkOfSides() {
    AddWork(host_, {.from_ms = 0, .until_ms = 300});
    AddWork(card_, {.from_ms = 200, .until_ms = 600});
  }

  Stream host_;
  Stream card_ = Card();
};

TEST_F(WorkOfSides, DividesTheElapsedTime) {
  EXPECT_THAT(WorkMs(Load({host_, card_})), ElementsAre(200, 300, 100, 400, 0));
}

TEST_F(WorkOfSides, CountsParallelCpusAndCardsOnce) {
  AddWork(card_, {.from_ms = 500, .until_ms = 700, .cpu = 243});
  Stream second_card = Card("mic1");
  AddWork(second_card, {.from_ms = 650, .until_ms = 800});
  EXPECT_THAT(WorkMs(Load({host_, card_, second_card})), ElementsAre(200, 500, 100, 200, 0));
}

TEST_F(WorkOfSides, KeepsTheSumOfSamplesThatCameEarlyOrLate) {
  for (uint64_t ms = 700; ms < 900; ++ms) {
    const uint64_t lateness_ns = ms % 2 * 900 * kMicrosecond;
    host_.Cpu({kMain}, kMillisecond, /*thread=*/1, ms * kMillisecond + lateness_ns);
  }
  EXPECT_THAT(WorkMs(Load({host_, card_})), ElementsAre(400, 300, 100, 200, 0));
}

TEST_F(WorkOfSides, DoesNotTakeAPollingHostForABusyOne) {
  for (uint64_t ms = 310; ms <= 600; ms += 10) AddWork(host_, {.from_ms = ms - 1, .until_ms = ms});
  EXPECT_THAT(WorkMs(Load({host_, card_})), ElementsAre(200, 270, 130, 400, 0));
}

TEST_F(WorkOfSides, SaysNothingOfAPauseOnEitherSide) {
  card_.Write(PauseRecord{.time_ns = 3 * kSecond, .is_paused = true});
  card_.Write(PauseRecord{.time_ns = 3 * kSecond + 50 * kMillisecond, .is_paused = false});
  host_.Write(PauseRecord{.time_ns = 100 * kSecond + 900 * kMillisecond, .is_paused = true});
  EXPECT_THAT(WorkMs(Load({host_, card_})), ElementsAre(150, 300, 100, 300, 150));
}

TEST_F(WorkOfSides, SaysNothingOfSidesThatNeverRanTogether) {
  Stream later = Card("mic0", /*delay_ns=*/60 * kSecond);
  AddWork(later, {.from_ms = 0, .until_ms = 500});
  EXPECT_THAT(WorkMs(Load({host_, later})), ElementsAre(0, 0, 0, 0, 61000));
}

TEST_F(WorkOfSides, HeedsATimeFilter) {
  const Selection selection{.from_ns = 100 * kMillisecond, .until_ns = 650 * kMillisecond};
  EXPECT_THAT(WorkMs(Selected(Load({host_, card_}), selection, {})), ElementsAre(100, 300, 100, 50, 0));
}

TEST_F(WorkOfSides, FollowsTheClockPairsAndNotTheCardsOwnIdeaOfTheTime) {
  // By its own clock records the card started an hour late. In truth it started 100 ms after the host.
  Stream card = Card("mic0", /*delay_ns=*/3600 * kSecond);
  card.Write(ClockPairRecord{.time_ns = 3 * kSecond, .unix_ns = 1000 * kSecond + 100 * kMillisecond});
  AddWork(card, {.from_ms = 200, .until_ms = 600});
  EXPECT_THAT(WorkMs(Load({host_, card})), ElementsAre(200, 400, 0, 300, 200));
}

TEST_F(WorkOfSides, IsUnknownWithoutCpuTimeOrTheWallClockOnASide) {
  EXPECT_FALSE(WorkTimesOf(Load({host_})));
  EXPECT_FALSE(WorkTimesOf(Load({host_, Card()})));
  Stream timeless({.unix_ns = 0});
  AddWork(timeless, {.from_ms = 0, .until_ms = 300});
  EXPECT_FALSE(WorkTimesOf(Load({timeless, card_})));
}

}  // namespace
}  // namespace xprof
