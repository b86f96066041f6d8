#include "drivers/call_counts/call_counter.h"

#include <gmock/gmock.h>

#include <functional>

#include "tests/unit/drivers/recording_sink.h"

namespace xprof {
namespace {

// Every address is the entry of a function.
class ScriptedCode final : public CodeLookup {
 public:
  bool FindEntry(uint64_t /*time_ns*/, TaskId /*task*/, uint64_t address, FunctionEntry& entry,
                 Frame& frame) override {
    asked_addresses.push_back(address);
    if (during_lookup) during_lookup();
    entry.address = address;
    frame.offset = address;
    return true;
  }
  bool IsThreadEntry(uint64_t /*time_ns*/, TaskId /*task*/, uint64_t /*address*/) override { return false; }
  Frame FrameIn(TaskId /*task*/, const Mapping& /*mapping*/, uint64_t /*file_offset*/) override { return {}; }

  std::vector<uint64_t> asked_addresses;
  std::function<void()> during_lookup;
};

// The counter gives it nothing before its Finish.
class UnusedTraceSink final : public TraceSink {
 public:
  void OnTopicalNote(const NoteRecord&) override {}
  uint32_t AddMetric(MetricRole) override { return 0; }
  uint32_t AddTrack(TrackRecord) override { return 0; }
  Frame NamedFrame(const std::string&, const std::string&) override { return {}; }
  AddressSpace SpaceOf(TaskId, const std::vector<Mapping>&) override { return {}; }
  void AddSample(uint64_t, TaskId, TracedSite&, SampleRecord) override {}
  void AddSlice(uint64_t, TaskId, TracedSite&, SliceRecord) override {}
  void AddCounter(uint64_t, CounterRecord) override {}
  uint32_t AddStallReason(const std::string&) override { return 0; }
  uint32_t AddDeviceModule(uint64_t, std::string) override { return 0; }
  void AddTrialBuild(const TrialBuildRecord&) override {}
  void AddSource(const SourceRecord&) override {}
  void AddThreadName(const ThreadNameRecord&) override {}
  void AddGeneratedFunction(const GeneratedFunctionRecord&) override {}
};

class CallCounterTest : public testing::Test {
 protected:
  static constexpr TaskId kTask{7, 7};

  void SampleAt(uint64_t address) {
    counter_.OnStackSample({.task = kTask, .weight = 1, .stack = {.user_chain = {address}}});
  }

  RecordingSink sink_;
  ScriptedCode code_;
  UnusedTraceSink traces_;
  CallCounter counter_{{.call_counting = CallCounting::kEstimate}, sink_, code_, traces_};
};

TEST_F(CallCounterTest, PassesSamplesOnAndLooksEachAddressUpOnceBetweenMappings) {
  for (const uint64_t address : {1, 2, 1}) SampleAt(address);
  counter_.OnMapping(0, kTask, {.path = "library"});
  SampleAt(1);
  EXPECT_THAT(code_.asked_addresses, testing::ElementsAre(1, 2, 1));
  EXPECT_EQ(sink_.samples.size(), 4U);
  EXPECT_THAT(sink_.task_changes, testing::ElementsAre("map 7/7 library"));
}

TEST_F(CallCounterTest, AMappingMayComeDuringALookupWhichIsThenNotRemembered) {
  code_.during_lookup = [this] { counter_.OnMapping(0, kTask, Mapping()); };
  SampleAt(1);
  code_.during_lookup = nullptr;
  SampleAt(1);
  SampleAt(1);
  EXPECT_THAT(code_.asked_addresses, testing::ElementsAre(1, 1));
}

}  // namespace
}  // namespace xprof
