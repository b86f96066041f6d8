#include <gmock/gmock.h>

#include "gpu/sampling/counter_tally.h"
#include "gpu/sampling/stall_tally.h"

namespace xprof::tracer {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(StallTally, MetricsGoByNameAndTilesAndReadsAddUp) {
  std::optional<StallTally> tally =
      StallTally::ForMetrics({"SendStall", "IP", "Unheard", "Active", "SbidStall"});
  const auto find = [](uint64_t address) { return std::pair<uint32_t, uint64_t>(7, address - 0x800); };
  tally->Add({{{1, 0x100, 99, 2, 3}, {0, 0x102, 99, 5, 0}}, {{10, 0x100, 99, 20, 30}}}, find);
  tally->Add({{{100, 0x100, 99, 200, 300}}}, find);

  const StallSamplesNotice notice = tally->Take(/*now_ns=*/5);
  EXPECT_THAT(notice.reasons, ElementsAre("Send", "Sbid"));
  EXPECT_THAT(notice.instructions, ElementsAre(FieldsAre(7, 0, 222, ElementsAre(111, 333)),
                                               FieldsAre(7, 16, 5, ElementsAre(0, 0))));
  EXPECT_TRUE(tally->empty());
}

TEST(StallTally, AGroupWithoutAddressesIsRefused) {
  EXPECT_FALSE(StallTally::ForMetrics({"Active", "SendStall"}));
}

std::vector<std::pair<uint64_t, int64_t>> ValuesOfRole(const std::vector<GpuCounterValue>& values,
                                                       MetricRole role) {
  std::vector<std::pair<uint64_t, int64_t>> found;
  for (const GpuCounterValue& value : values) {
    if (value.role == role) found.emplace_back(value.time_ns, value.value);
  }
  return found;
}

TEST(CounterTally, ThePromptestReadTiesTheClocksAndRepeatsAreLeftOut) {
  std::optional<CounterTally> tally = CounterTally::ForMetrics({"GpuTime", "XveActive"});
  tally->Add({{{1000, 10}, {1000, 10}}}, /*read_ns=*/52700);
  tally->Add({{{1000, 25}}}, /*read_ns=*/53000);
  tally->Add({{{1000, 0}}}, /*read_ns=*/54900);
  EXPECT_THAT(ValuesOfRole(tally->Take(), MetricRole::kGpuActiveShare),
              ElementsAre(FieldsAre(50000, 100000), FieldsAre(52000, 250000), FieldsAre(53000, 0)));

  // Reports were lost meanwhile.
  tally->Add({{{1000, 50}}}, /*read_ns=*/90000);
  EXPECT_THAT(ValuesOfRole(tally->Take(), MetricRole::kGpuActiveShare),
              ElementsAre(FieldsAre(89000, 500000)));
}

TEST(CounterTally, TilesShareTheirPercentagesAndAddTheirBytes) {
  std::optional<CounterTally> tally = CounterTally::ForMetrics(
      {"XVE_ACTIVE", "XVE_STALL", "GPU_MEMORY_BYTE_READ", "GpuTime", "AvgGpuCoreFrequencyMHz"});
  tally->Add({{{10, 20, 3000, 1000, 1600}}, {{30, 40, 1000, 1000, 1400}}}, /*read_ns=*/1000);

  const std::vector<GpuCounterValue> values = tally->Take();
  EXPECT_THAT(ValuesOfRole(values, MetricRole::kGpuActiveShare), ElementsAre(FieldsAre(0, 200000)));
  EXPECT_THAT(ValuesOfRole(values, MetricRole::kGpuIdleShare), ElementsAre(FieldsAre(0, 500000)));
  EXPECT_THAT(ValuesOfRole(values, MetricRole::kGpuMemoryReads), ElementsAre(FieldsAre(0, 4000000000)));
  EXPECT_THAT(ValuesOfRole(values, MetricRole::kGpuFrequency), ElementsAre(FieldsAre(0, 1500000000)));
}

TEST(CounterTally, AGenerationWithOtherNamesIsRefused) {
  EXPECT_FALSE(CounterTally::ForMetrics({"GpuTime", "NEW_ACTIVE"}));
  EXPECT_FALSE(CounterTally::ForMetrics({"XVE_ACTIVE"}));
}

}  // namespace
}  // namespace xprof::tracer
