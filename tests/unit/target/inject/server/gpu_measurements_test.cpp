#include "target/inject/server/gpu_measurements.h"

#include <gmock/gmock.h>

#include "tests/unit/target/inject/server/kept_traces.h"

namespace xprof {
namespace {

class MeasurementsOfGpu : public testing::Test {
 protected:
  // Each is an offset, a role and a weight.
  std::vector<std::tuple<uint64_t, MetricRole, uint64_t>> Samples() const {
    std::vector<std::tuple<uint64_t, MetricRole, uint64_t>> samples;
    samples.reserve(sink_.samples.size());
    for (const auto& [frame, sample] : sink_.samples) {
      samples.emplace_back(frame.offset, sink_.roles.at(sample.metric - 1), sample.weight);
    }
    return samples;
  }

  KeptTraces sink_;
  TraceSiteTable sites_{sink_};
  GpuMeasurements gpu_{sites_, sink_};
};

TEST_F(MeasurementsOfGpu, AnInstructionsSamplesLieAtItsPlaceInTheModule) {
  const uint32_t module = gpu_.AddModule(/*now_ns=*/1, "elf");
  EXPECT_EQ(gpu_.AddModule(/*now_ns=*/2, "elf"), module);
  const uint32_t kernel = gpu_.AddKernel({.name = "kernel", .module = module, .file_offset = 1000});
  gpu_.Record(/*pid=*/5,
              {.reasons = {"Send", "Pipe", "Sbid"}, .instructions = {{kernel, 16, 1, {2, 0, 30}}}});

  using testing::FieldsAre;
  EXPECT_THAT(Samples(), testing::ElementsAre(FieldsAre(1016, MetricRole::kGpuActiveSamples, 1),
                                              FieldsAre(1016, MetricRole::kGpuStallSamples, 32),
                                              FieldsAre(1016, MetricRole::kGpuStallReason, 2),
                                              FieldsAre(1016, MetricRole::kGpuStallReason, 30)));
}

TEST_F(MeasurementsOfGpu, NumbersThatTheAppMadeUpAreIgnored) {
  const uint32_t kernel = gpu_.AddKernel({.name = "kernel", .module = 9, .file_offset = 1000});
  gpu_.Record(/*pid=*/5,
              {.reasons = {"Send"},
               .instructions = {
                   {0, 0, 1, {1}}, {kernel + 1, 0, 1, {1}}, {kernel, 0, 1, {1, 1}}, {kernel, 8, 4, {0}}}});
  EXPECT_THAT(Samples(), testing::ElementsAre(testing::FieldsAre(0, MetricRole::kGpuActiveSamples, 4)));

  gpu_.Record(GpuCountersNotice{
      .values = {{1, MetricRole::kCpuTime, 5}, {1, MetricRole{200}, 5}, {1, MetricRole::kGpuFrequency, 7}}});
  ASSERT_EQ(sink_.counters.size(), 1U);
  EXPECT_EQ(sink_.counters[0].value, 7);
}

TEST_F(MeasurementsOfGpu, AStreamThatWasNeverClosedIsWarnedOf) {
  gpu_.Record(GpuStreamNotice{.is_open = true});
  gpu_.Record(GpuStreamNotice{.is_open = false});
  gpu_.Finish();
  EXPECT_TRUE(sink_.notes.empty());

  gpu_.Record(GpuStreamNotice{.is_open = true});
  gpu_.Finish();
  EXPECT_THAT(sink_.notes, testing::ElementsAre(testing::HasSubstr("may be missing")));
}

}  // namespace
}  // namespace xprof
