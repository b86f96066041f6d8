#include "host/collect/clock_pairing.h"

#include <gtest/gtest.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

// Makes one row of round trips of these lengths. The answers are 1, 2, 3 and so on. Returns when it ended.
uint64_t MakeRow(ClockPairing& pairing, uint64_t now_ns, const std::vector<uint64_t>& trips_ns) {
  uint64_t answer = 0;
  for (const uint64_t trip_ns : trips_ns) {
    EXPECT_TRUE(pairing.ShouldAsk(now_ns));
    now_ns += trip_ns;
    EXPECT_FALSE(pairing.ShouldAsk(now_ns)) << "answers could not be told apart";
    pairing.OnAnswer({.time_ns = ++answer}, now_ns);
  }
  return now_ns;
}

ClockPairRecord TakeOnlyPair(ClockPairing& pairing) {
  const std::string records = pairing.TakeRecords();
  ClockPairRecord pair;
  EXPECT_TRUE(DecodeRecord(records, pair));
  EXPECT_EQ(records, EncodeRecord(pair));
  return pair;
}

TEST(ClockPairing, KeepsTheMiddleOfEachRowsQuickestTrip) {
  ClockPairing pairing;
  const uint64_t end_ns = MakeRow(pairing, /*now_ns=*/0, {900, 200, 400, 600});
  const ClockPairRecord first = TakeOnlyPair(pairing);
  EXPECT_EQ(first.time_ns, 2);
  EXPECT_EQ(first.error_ns, 100);

  EXPECT_FALSE(pairing.ShouldAsk(end_ns + kSecond - 1));
  EXPECT_EQ(pairing.NextDueNs(), end_ns + kSecond);
  MakeRow(pairing, 2 * kSecond, {1000, 2000, 3000, 4000});
  const ClockPairRecord second = TakeOnlyPair(pairing);
  EXPECT_EQ(second.error_ns, 500);
  EXPECT_EQ(second.unix_ns - first.unix_ns, (2 * kSecond + 500) - (900 + 100));
}

TEST(ClockPairing, IgnoresAnswersToNothing) {
  ClockPairing pairing;
  for (uint64_t count = 0; count < 100; ++count) pairing.OnAnswer({.time_ns = count}, /*now_ns=*/count);
  EXPECT_EQ(pairing.TakeRecords(), "");
}

}  // namespace
}  // namespace xprof
