// What loading makes of a card's clock, of its account of CPU time, and of results that were merged.
#include "host/model/sides.h"

#include <gmock/gmock.h>

#include "tests/unit/hand_made_sides.h"

namespace xprof {
namespace {

using namespace made;
using testing::ElementsAre;

// Each stream is a result of its own, which was taken on the target of the same index.
Profile LoadMerged(const std::vector<Stream>& streams, const std::vector<std::string>& targets) {
  Profile profile;
  ProfileBuilder builder(profile);
  for (uint32_t index = 0; index < streams.size(); ++index) {
    LoadStream(MemorySource(streams[index].Bytes()), builder);
    profile.streams.back().origin = index;
    profile.manifest.origins.push_back({.target = targets[index]});
  }
  JoinStreams(profile);
  return profile;
}

std::vector<std::string> NamesOfSides(const Profile& profile) {
  std::vector<std::string> names;
  for (const Side& side : SidesOf(profile)) names.push_back((side.is_card ? "card " : "host ") + side.name);
  return names;
}

TEST(Sides, NeedBothAHostAndACard) {
  EXPECT_THAT(NamesOfSides(Load({Card("mic1"), Stream(), Card("mic0")})),
              ElementsAre("host node", "card mic1", "card mic0"));
  EXPECT_THAT(NamesOfSides(Load({Stream({.host = "a"}), Stream({.host = "b"})})), ElementsAre());
  EXPECT_THAT(NamesOfSides(LoadMerged({Stream(), Stream()}, {"mic0", "mic1"})), ElementsAre());
}

TEST(Sides, OfMergedResultsGetTheUsersNamesWhereTheirOwnAreEqual) {
  const Stream card({.host = "buildroot"});
  EXPECT_THAT(NamesOfSides(LoadMerged({Stream(), card}, {"", "mic0"})),
              ElementsAre("host node", "card buildroot"));
  EXPECT_THAT(NamesOfSides(LoadMerged({Stream(), card, card}, {"", "mic0", "mic1"})),
              ElementsAre("host node", "card mic0", "card mic1"));
}

TEST(Sides, ACardsNotesSayWhoseTheyAre) {
  Stream card = Card();
  card.Write(NoteRecord{.text = "It was hot."});
  EXPECT_EQ(Load({Stream(), card}).streams[1].notes.at(0).text, "mic0: It was hot.");
}

TEST(Sides, ACardsAccountIsCpuTimeButNoSampleAndHidesNothingOfTheHosts) {
  Stream host;
  AddWork(host, {.until_ms = 10});
  host.Write(TotalRecord{.metric = kCpuTimeMetric, .total = 30 * kMillisecond});
  Stream card = Card();
  AddWork(card, {.until_ms = 500, .end = StackEnd::kNotSampled});

  for (const Detail detail : {Detail::kEverySample, Detail::kSums}) {
    const Profile profile = Load({host, card}, detail);
    EXPECT_EQ(Total(profile, MetricRole::kCpuTime), 510 * kMillisecond);
    EXPECT_EQ(profile.SampleCount(), 10);
    EXPECT_EQ(profile.AccountedCpuNs(), 500 * kMillisecond);
    EXPECT_EQ(profile.UnsampledCpuNs(), 20 * kMillisecond);
  }
}

TEST(Sides, ASlowClockIsStretchedToTheHostsAndBack) {
  Stream card = Card();
  card.Write(ClockPairRecord{.time_ns = 3 * kSecond, .unix_ns = 1001 * kSecond});
  card.Write(ClockPairRecord{.time_ns = 4 * kSecond, .unix_ns = 1004 * kSecond});
  const Profile profile = Load({Stream(), card});
  const StreamInfo& stream = profile.streams[1];

  EXPECT_EQ(profile.ElapsedNs(), 4 * kSecond);
  EXPECT_EQ(stream.ToResultClock(3 * kSecond + 100), kSecond + 300);
  EXPECT_EQ(stream.FromResultClock(kSecond + 300), 3 * kSecond + 100);
  EXPECT_EQ(stream.FromResultClock(kSecond + 301), 3 * kSecond + 101);
}

}  // namespace
}  // namespace xprof
