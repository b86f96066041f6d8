// What a profile says about events that took turns on the counters.
#include <gmock/gmock.h>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class TurnsFinding : public testing::Test {
 protected:
  void AddEvents(const std::string& name, int count, uint64_t enabled_ms, uint64_t running_ms) {
    MetricInfo event = {MakeEventMetric(name, /*id=*/0)};
    event.enabled_ns = enabled_ms * kMillisecond;
    event.running_ns = running_ms * kMillisecond;
    profile_.metrics.insert(profile_.metrics.end(), count, event);
  }

  std::string Said() const {
    Findings findings;
    CheckEvents(profile_, findings);
    std::string all;
    for (const NoteRecord& finding : findings) all += finding.text + "\n";
    return all;
  }

  static auto NamesOnlyStarvation() {
    return AllOf(HasSubstr("less than their share of time"), Not(HasSubstr("too short")));
  }
  static auto NamesOnlyShortness() {
    return AllOf(HasSubstr("too short"), Not(HasSubstr("less than their share of time")));
  }

  Profile profile_;
};

TEST_F(TurnsFinding, FairTurnsInALongRunHaveNone) {
  AddEvents("fair", /*count=*/18, /*enabled_ms=*/9000, /*running_ms=*/1000);
  EXPECT_EQ(Said(), "");
}

TEST_F(TurnsFinding, FairTurnsInAShortRunAreTooShort) {
  AddEvents("fair", /*count=*/18, /*enabled_ms=*/450, /*running_ms=*/50);
  EXPECT_THAT(Said(), NamesOnlyShortness());
}

TEST_F(TurnsFinding, ARunThatEndsInTheFirstRoundIsTooShort) {
  AddEvents("early", /*count=*/4, /*enabled_ms=*/40, /*running_ms=*/20);
  AddEvents("late", /*count=*/14, /*enabled_ms=*/40, /*running_ms=*/0);
  EXPECT_THAT(Said(), NamesOnlyShortness());
}

// More work would not help the others, so the run must not be called short.
TEST_F(TurnsFinding, AGroupThatKeepsTheCountersStarvesTheOthersInARunOfAnyLength) {
  for (const uint64_t run_ms : {200, 800, 10000}) {
    profile_.metrics.clear();
    AddEvents("first", /*count=*/2, run_ms, run_ms * 92 / 100);
    AddEvents("other", /*count=*/16, run_ms, run_ms / 100);
    EXPECT_THAT(Said(), AllOf(NamesOnlyStarvation(), HasSubstr("other (1 %)"), Not(HasSubstr("first"))))
        << run_ms;
  }
}

TEST_F(TurnsFinding, AnotherProgramMayStarveThemAll) {
  AddEvents("ours", /*count=*/4, /*enabled_ms=*/1000, /*running_ms=*/10);
  EXPECT_THAT(Said(), NamesOnlyStarvation());
}

TEST_F(TurnsFinding, AShortRunIsNotStarvedByALongOneInTheSameResult) {
  AddEvents("long", /*count=*/2, /*enabled_ms=*/2000, /*running_ms=*/1000);
  AddEvents("brief", /*count=*/1, /*enabled_ms=*/15, /*running_ms=*/0);
  EXPECT_THAT(Said(), NamesOnlyShortness());
}

}  // namespace
}  // namespace xprof
