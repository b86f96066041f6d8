#include "host/query/counters.h"

#include <gmock/gmock.h>

#include "host/query/selection.h"
#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using namespace made;
using testing::_;
using testing::ElementsAre;
using testing::Pair;

uint32_t DeclareCounter(Stream& stream, Aggregation how) {
  return stream.Declare({.name = "Level", .kind = MetricKind::kCounter, .aggregation = how});
}

// The counter is 10 from 200 ms on, 40 from 400 ms, and -10 from 500 ms until the stream ends at 1,000 ms.
std::map<uint32_t, double> LevelBetween(Aggregation how, uint64_t from_ms = 0, uint64_t until_ms = 2000) {
  Stream stream;
  const uint32_t metric = DeclareCounter(stream, how);
  const uint32_t track = stream.Track({.kind = TrackKind::kDevice, .name = "GPU"});
  for (const auto& [ms, value] : {std::pair(200, 10), std::pair(500, -10), std::pair(400, 40)}) {
    stream.WriteAt(ms * kMillisecond, CounterRecord{.track = track, .metric = metric, .value = value});
  }
  const Selection selection{.from_ns = from_ms * kMillisecond, .until_ns = until_ms * kMillisecond};
  return AggregateCounter(Selected(Load({stream}), selection, Query()), /*metric=*/0);
}

TEST(CounterAggregation, FollowsTheMetric) {
  EXPECT_THAT(LevelBetween(Aggregation::kSum), ElementsAre(Pair(_, 40)));
  EXPECT_THAT(LevelBetween(Aggregation::kMax), ElementsAre(Pair(_, 40)));
  EXPECT_THAT(LevelBetween(Aggregation::kLast), ElementsAre(Pair(_, -10)));
  EXPECT_THAT(LevelBetween(Aggregation::kMean),
              ElementsAre(Pair(_, (10 * 200 + 40 * 100 - 10 * 500) / 800.0)));
  EXPECT_THAT(LevelBetween(static_cast<Aggregation>(99)), testing::IsEmpty());
}

TEST(CounterAggregation, AValueFromBeforeATimeFilterStillHoldsButIsNotSummed) {
  EXPECT_THAT(LevelBetween(Aggregation::kMax, 250, 400), ElementsAre(Pair(_, 10)));
  EXPECT_THAT(LevelBetween(Aggregation::kMax, 500, 600), ElementsAre(Pair(_, -10)));
  EXPECT_THAT(LevelBetween(Aggregation::kMean, 350, 450), ElementsAre(Pair(_, 25)));
  EXPECT_THAT(LevelBetween(Aggregation::kSum, 450, 600), ElementsAre(Pair(_, -10)));
  EXPECT_THAT(LevelBetween(Aggregation::kLast, 0, 200), testing::IsEmpty());
}

TEST(CounterAggregation, TracksAndMetricsStayApart) {
  Stream stream;
  const uint32_t level = DeclareCounter(stream, Aggregation::kMean);
  const uint32_t other = stream.Declare({.name = "Other", .kind = MetricKind::kCounter});
  const uint32_t first = stream.Track({.kind = TrackKind::kThread, .parent = 1});
  const uint32_t second = stream.Track({.kind = TrackKind::kThread, .parent = 2});
  stream.WriteAt(0, CounterRecord{.track = first, .metric = level, .value = 3});
  stream.WriteAt(0, CounterRecord{.track = first, .metric = other, .value = 99});
  stream.WriteAt(kSecond, CounterRecord{.track = second, .metric = level, .value = 8});
  EXPECT_THAT(AggregateCounter(Load({stream}), /*metric=*/0), ElementsAre(Pair(0, 3), Pair(1, 8)));
}

}  // namespace
}  // namespace xprof
