#include "host/import/imported_metrics.h"

#include <gmock/gmock.h>

#include <set>

namespace xprof {
namespace {

RecordedEvent EventOfType(uint32_t type, uint64_t config, const std::string& name = "") {
  return {{.type = type, .config = config}, name};
}

TEST(ImportedMetrics, TheFirstClockIsCpuTimeAndTheOtherEventsKeepTheirNames) {
  const std::vector<RecordedEvent> events = {EventOfType(perf::kTypeHardware, 5),
                                             EventOfType(perf::kTypeSoftware, perf::kDummy),
                                             EventOfType(perf::kTypeSoftware, perf::kTaskClock),
                                             EventOfType(perf::kTypeSoftware, perf::kCpuClock),
                                             EventOfType(perf::kTypeRaw, 0x3c),
                                             EventOfType(perf::kTypeRaw, 1, "branch-misses")};
  MetricIds ids;
  const std::vector<MetricRecord> metrics = ImportedMetrics(events, ids).Metrics();

  std::vector<std::string> names;
  std::set<uint32_t> distinct_ids;
  for (const MetricRecord& metric : metrics) {
    names.push_back(metric.name);
    distinct_ids.insert(metric.id);
    EXPECT_EQ(metric.role, metric.id == kCpuTimeMetric ? MetricRole::kCpuTime : MetricRole::kEvent);
    EXPECT_TRUE(metric.IsSampled());
  }
  EXPECT_THAT(names, testing::ElementsAre("branch-misses", TitleOf(MetricRole::kCpuTime), "cpu-clock",
                                          "event-4-0x3c", "branch-misses#5"));
  EXPECT_EQ(distinct_ids.size(), metrics.size());
}

TEST(ImportedMetrics, ThePeriodIsTheMeanWeight) {
  const std::vector<RecordedEvent> events = {EventOfType(perf::kTypeHardware, 0),
                                             EventOfType(perf::kTypeSoftware, perf::kDummy)};
  MetricIds ids;
  ImportedMetrics metrics(events, ids);
  const std::optional<uint32_t> id = metrics.CountSample(&events[0], 10);
  metrics.CountSample(&events[0], 30);
  EXPECT_FALSE(metrics.CountSample(&events[1], 99));
  EXPECT_EQ(id, metrics.Metrics().at(0).id);
  EXPECT_EQ(metrics.Metrics().at(0).period, 20U);
  EXPECT_EQ(metrics.Totals().at(0).total, 40U);
}

TEST(ImportedMetrics, PreciseEventsAndFaultsHaveNoSkid) {
  std::vector<RecordedEvent> events = {EventOfType(perf::kTypeHardware, perf::kCycles),
                                       EventOfType(perf::kTypeHardware, perf::kCycles),
                                       EventOfType(perf::kTypeSoftware, perf::kPageFaults)};
  events[1].attr.flags = perf::kPreciseUnit;
  MetricIds ids;
  std::vector<bool> has_skid;
  for (const MetricRecord& metric : ImportedMetrics(events, ids).Metrics())
    has_skid.push_back(metric.HasSkid());
  EXPECT_THAT(has_skid, testing::ElementsAre(true, false, false));
}

}  // namespace
}  // namespace xprof
