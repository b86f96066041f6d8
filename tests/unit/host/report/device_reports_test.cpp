#include <gmock/gmock.h>

#include "host/query/dimensions.h"
#include "host/report/gpu_counters.h"
#include "host/report/hotspots.h"
#include "host/report/summary.h"
#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

using testing::HasSubstr;
using testing::Not;

// A stream lasts one second.
class DeviceReports : public testing::Test {
 protected:
  DeviceReports() { stream_.Metric(MetricRole::kCpuTime); }

  void Command(const char* command_purpose, uint64_t from_ms, uint64_t until_ms,
               const std::string& name = "saxpy") {
    stream_.Launch({.queue = queue_,
                    .name = name,
                    .start_ns = from_ms * kMillisecond,
                    .length_ns = (until_ms - from_ms) * kMillisecond,
                    .purpose = command_purpose});
  }

  std::string Report(void (*write)(const Profile&, const ReportOptions&, Output&)) const {
    Output out;
    write(made::Load({stream_}, Detail::kEverySample, made::MadeSymbols(), made::IdleTime::kCharged),
          options_, out);
    return out.gathered();
  }

  std::string Tasks(const std::vector<std::string>& columns) {
    options_.group_by = {&GetDimension(DimensionId::kComputingTask)};
    options_.columns = columns;
    const std::string text = Report(WriteHotspots);
    return text.substr(text.find('\n') + 1);
  }

  made::Stream stream_;
  const uint32_t device_ = stream_.Track({.kind = TrackKind::kDevice, .name = "GPU"});
  const uint32_t queue_ = stream_.Track({.kind = TrackKind::kQueue, .parent = device_, .name = "1"});
  ReportOptions options_{.style = {.format = Format::kCsv, .delimiter = ","}};
};

TEST_F(DeviceReports, OnlyTransfersWithoutAKernelBesideThemArePointedOut) {
  Command(purpose::kCompute, 100, 500);
  Command(purpose::kTransfer, 200, 510, "copy");
  EXPECT_THAT(Report(WriteSummary),
              HasSubstr("2,Kernels (%),40.000000\n2,Transfers Alone (%),1.000000\n2,Device Idle (%),59.0"));
  EXPECT_THAT(Report(WriteSummary), Not(HasSubstr("Advice")));

  Command(purpose::kTransfer, 600, 890, "copy");
  EXPECT_THAT(Report(WriteSummary),
              HasSubstr("On GPU, transfers ran for 0.300 s (30 % of the run) with no kernel"));
}

TEST_F(DeviceReports, BuildsArePointedOutWhenTheyTakeATwentieth) {
  Command(purpose::kCompute, 500, 600);
  stream_.Call(purpose::kBuild, 0, 40 * kMillisecond);
  EXPECT_THAT(Report(WriteSummary), Not(HasSubstr("built kernels")));
  stream_.Call(purpose::kBuild, 100 * kMillisecond, 60 * kMillisecond);
  EXPECT_THAT(Report(WriteSummary), HasSubstr("The app built kernels for 0.100 s (10 % of the run)"));
}

TEST_F(DeviceReports, LaunchesThatCostMoreThanTheyRunArePointedOut) {
  for (uint64_t ms = 0; ms < 500; ++ms) {
    for (const auto& [name, length_ns] :
         {std::pair("tiny", 5 * kMicrosecond), std::pair("large", 500 * kMicrosecond)}) {
      stream_.Launch({.queue = queue_,
                      .name = name,
                      .call_ns = ms * kMillisecond,
                      .start_ns = ms * kMillisecond,
                      .length_ns = length_ns,
                      .call_length_ns = 200 * kMicrosecond});
    }
  }
  const std::string summary = Report(WriteSummary);
  EXPECT_THAT(summary, HasSubstr("tiny was launched 500 times, and is too small to pay: it runs for 5.0 us"));
  EXPECT_THAT(summary, Not(HasSubstr("large was launched")));
}

TEST_F(DeviceReports, AKernelWithoutTimesIsCountedAndNeverShownAsZero) {
  stream_.Launch({.queue = queue_, .is_untimed = true});
  stream_.Launch({.queue = queue_, .is_untimed = true});
  const std::string summary = Report(WriteSummary);
  EXPECT_THAT(summary, HasSubstr("1,Kernel Time,unavailable\n1,Kernel Launches,2\n"));
  EXPECT_THAT(summary, HasSubstr("2,Device Busy (%),unavailable\n"));
  EXPECT_EQ(Tasks({"Total Time", "Instance Count", "SIMD Width", "Max Time"}),
            "saxpy,unavailable,2,unavailable,unavailable\n");
}

TEST_F(DeviceReports, IdleTimeComesBehindTheColumnsThatScriptsKnow) {
  Command(purpose::kCompute, 500, 600);
  EXPECT_THAT(Report(WriteHotspots),
              testing::StartsWith("Function,CPU Time,Host API Time,Device Time,Module,Function (Full),"
                                  "Source File,Start Address,Device Idle Time,Host API Time:Total\n"));
}

TEST_F(DeviceReports, AKernelHasTheMeanOfEachCounterWhileItRan) {
  const uint32_t active = stream_.Metric(MetricRole::kGpuActiveShare);
  for (const auto& [ms, millionths] : {std::pair(100, 800000), std::pair(200, 200000), std::pair(500, 0)}) {
    stream_.WriteAt(ms * kMillisecond,
                    CounterRecord{.track = device_, .metric = active, .value = millionths});
  }
  Command(purpose::kCompute, 150, 200, "twice");
  Command(purpose::kCompute, 300, 450, "twice");
  Command(purpose::kCompute, 100, 140, "hot");
  Command(purpose::kCompute, 0, 10, "before_any_reading");

  EXPECT_EQ(Report(WriteGpuCounters),
            "Time,Device,XVE Array:Active(%)\n0.100000,GPU,80.000000\n0.200000,GPU,20.000000\n"
            "0.500000,GPU,0.0\n");
  EXPECT_EQ(Tasks({"Active"}), "twice,35.000000\nhot,80.000000\nbefore_any_reading,\n");
}

TEST_F(DeviceReports, TheLeadingReasonOfStallsIsExplainedWithItsLine) {
  const uint32_t send = stream_.Declare(MakeStallReasonMetric("Send", 0));
  const uint32_t sync = stream_.Declare(MakeStallReasonMetric("Sync", 0));
  stream_.Weigh(stream_.Metric(MetricRole::kGpuActiveSamples), {made::kSolve}, 5);
  for (const auto& [reason, code, count] :
       {std::tuple(send, made::kSolve, 40), std::tuple(sync, made::kDotInSolve, 35),
        std::tuple(sync, made::kMain, 25)}) {
    stream_.Weigh(reason, {code}, count);
    stream_.Weigh(stream_.Metric(MetricRole::kGpuStallSamples), {code}, count);
  }

  const std::string summary = Report(WriteSummary);
  EXPECT_THAT(summary, HasSubstr("60 % of the stalls are of the kind Sync, most of all in dot at dot.h:5: "
                                 "threads waited at barriers"));
  EXPECT_THAT(summary, HasSubstr("solve,solve.c,20,40,Send\n"));
}

}  // namespace
}  // namespace xprof
