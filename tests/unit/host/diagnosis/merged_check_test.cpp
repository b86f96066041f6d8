#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

using testing::HasSubstr;

// The results "a" and "b" each have one process on one host for 2 s. The second begins 1 s after the first.
class MergedDiagnosis : public testing::Test {
 protected:
  MergedDiagnosis() {
    profile_.manifest.origins = {{.name = "a", .analysis = "hotspots"},
                                 {.name = "b", .analysis = "hotspots"}};
    for (uint32_t index = 0; index < 2; ++index) {
      StreamInfo& stream = profile_.streams.emplace_back();
      stream.origin = index;
      stream.description = {.host = "node", .driver = "perf_event"};
      stream.start.unix_ns = (100 + index) * kSecond;
      stream.end.time_ns = 2 * kSecond;
      stream.delay_ns = index * kSecond;
      profile_.processes.push_back({.pid = 40 + index, .name = "app"});
      profile_.threads.push_back({.stream = index, .process = index});
    }
  }

  std::string Said(Severity severity) const {
    Findings findings;
    CheckMerge(profile_, findings);
    std::string all;
    for (const NoteRecord& finding : findings) {
      if (finding.severity == severity) all += finding.text;
    }
    return all;
  }

  Profile profile_;
};

TEST_F(MergedDiagnosis, OverlappingRunsOfDifferentProcessesAreFine) {
  EXPECT_EQ(Said(Severity::kWarning) + Said(Severity::kNote), "");
}

TEST_F(MergedDiagnosis, TheTimeBetweenResultsIsTold) {
  profile_.streams[1].delay_ns = 7 * kSecond;
  EXPECT_THAT(Said(Severity::kNote), HasSubstr("Elapsed Time includes 5.00 s between the merged results"));
}

TEST_F(MergedDiagnosis, AProcessCountsTwiceOnlyOnOneHostAtOneTime) {
  profile_.processes[1].pid = 40;
  EXPECT_THAT(Said(Severity::kWarning), HasSubstr("a and b both sampled app (PID 40) on node"));

  profile_.streams[1].description.host = "other";
  EXPECT_EQ(Said(Severity::kWarning), "");
  profile_.streams[1].description.host = "node";
  profile_.streams[1].delay_ns = 2 * kSecond;
  EXPECT_EQ(Said(Severity::kWarning), "");
}

TEST_F(MergedDiagnosis, AResultWithoutAWallClockIsNamed) {
  profile_.streams[1].start.unix_ns = 0;
  EXPECT_THAT(Said(Severity::kWarning), HasSubstr("The time of day of b is not known"));
}

TEST_F(MergedDiagnosis, DifferentTypesAreNamed) {
  profile_.manifest.origins[1].analysis = "threading";
  EXPECT_THAT(Said(Severity::kNote), HasSubstr("different types (hotspots, threading)"));
}

}  // namespace
}  // namespace xprof
