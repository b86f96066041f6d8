// Hand-made recordings, played to the real recorder. The app is the small program.
#include "host/import/record_replay.h"

#include <gmock/gmock.h>

#include "tests/unit/host/import/made_recording.h"
#include "tests/unit/target/record/scripted_run.h"

namespace xprof::made_recording {
namespace {

using testing::ElementsAre;

constexpr uint64_t kBasicFields =
    perf::kSampleIdentifier | perf::kSampleIp | perf::kSampleTid | perf::kSampleTime;
constexpr uint64_t kLeafAddress = kAppAddress + 0x104;
constexpr uint64_t kFirstId = 100;

perf::Attr EventWith(uint64_t fields) {
  return {.period = 7, .sample_type = kBasicFields | fields, .flags = perf::kSampleIdAll};
}

std::string SampleAt(uint64_t time_ns, const std::string& rest = "", uint64_t id = kFirstId,
                     uint16_t misc = 0) {
  return Record(perf::kRecordSample, Words({id, kLeafAddress, Pair(kApp.pid, kApp.tid), time_ns}) + rest,
                misc);
}

// A record other than a sample, which ends with the task, the time and the id.
std::string OtherRecordAt(uint64_t time_ns, uint32_t type, const std::string& body, uint16_t misc = 0) {
  return Record(type, body + Words({Pair(kApp.pid, kApp.tid), time_ns, kFirstId}), misc);
}

std::string MappingAt(uint64_t time_ns, const std::string& path, uint16_t misc = 0,
                      uint64_t file_offset = 0) {
  const std::string build_id = std::string("\2\0\0\0\x12\x34", 6) + std::string(26, '\0');
  return OtherRecordAt(
      time_ns, perf::kRecordMmap2,
      Words({Pair(kApp.pid, kApp.tid), kAppAddress, 0x1000, file_offset}) + build_id + path + '\0', misc);
}

class RecordReplayTest : public testing::Test, public MappingFacts {
 protected:
  // Returns the stacks of the samples, in the order of the stream.
  std::vector<std::string> Replay(const std::vector<perf::Attr>& events, const std::string& records,
                                  const std::string& architecture = "x86_64") {
    const MemorySource bytes(Pipe(events, FeatureRecord(6, SizedString(architecture)) + records));
    const PerfFile recording(bytes);
    ImportedMetrics metrics(recording.description().events(), run_.recorder.metric_ids());
    for (const MetricRecord& metric : metrics.Metrics()) run_.recorder.CorrectMetric(metric);

    run_.stream.samples.clear();
    summary_ = RecordReplay(recording, run_.sink(), run_.recorder.code(), *this, metrics).Run();
    run_.Checkpoint();
    std::vector<std::string> stacks;
    stacks.reserve(run_.stream.samples.size());
    for (const DecodedSample& sample : run_.stream.samples) stacks.push_back(sample.stack);
    return stacks;
  }

  const SampleRecord& SampleNumber(size_t index) const { return run_.stream.samples.at(index).record; }

  void AddBuildId(const std::string& path, const std::string& build_id) override {
    facts_.push_back(path + " " + build_id);
  }
  void AddKernelSymbol(const std::string& name, uint64_t address) override {
    facts_.push_back(name + " " + std::to_string(address));
  }

  ScriptedRun run_;
  ReplaySummary summary_;
  std::vector<std::string> facts_;
};

TEST_F(RecordReplayTest, RecordsOfSeveralRingsTakeEffectInTimeOrder) {
  const std::string end_of_round = Record(68, "");
  EXPECT_THAT(Replay({EventWith(0)},
                     SampleAt(30) + end_of_round + MappingAt(20, "/next") + SampleAt(10) + end_of_round),
              ElementsAre("/app+104", "/next+104"));
  EXPECT_TRUE(summary_.is_whole);
  EXPECT_EQ(summary_.start_ns, 10U);
  EXPECT_EQ(summary_.end_ns, 30U);
  EXPECT_EQ(SampleNumber(0).weight, 7U);
  EXPECT_EQ(SampleNumber(0).end, StackEnd::kNotCollected);
}

TEST_F(RecordReplayTest, MappingsOfDataAndOfTheKernelGiveOnlyFacts) {
  const std::string records = MappingAt(1, "/data", perf::kMiscMmapData | perf::kMiscMmapBuildId) +
                              MappingAt(2, "[kernel.kallsyms]_text", perf::kMiscKernel, /*file_offset=*/500);
  EXPECT_THAT(Replay({EventWith(0)}, records + SampleAt(3)), ElementsAre("/app+104"));
  EXPECT_THAT(facts_, ElementsAre("/data 1234", "_text 500"));
}

TEST_F(RecordReplayTest, OnlyAMarkedExecDropsTheMappings) {
  const std::string name = Words({Pair(kApp.pid, kApp.tid)}) + "name" + '\0';
  const std::string records = OtherRecordAt(1, perf::kRecordComm, name) + SampleAt(2) +
                              OtherRecordAt(3, perf::kRecordComm, name, perf::kMiscCommExec) + SampleAt(4);
  EXPECT_THAT(Replay({EventWith(0)}, records), ElementsAre("/app+104", "[Unknown]+400104"));
}

TEST_F(RecordReplayTest, AFramePointerChainIsIncomplete) {
  const std::string user_chain = Words({3, perf::kContextUser, kLeafAddress, kAppAddress + 0x128});
  const std::string kernel_chain = Words({2, perf::kContextKernel, 0xf1});
  EXPECT_THAT(Replay({EventWith(perf::kSampleCallchain)},
                     SampleAt(1, user_chain) + SampleAt(2, kernel_chain, kFirstId, perf::kMiscKernel)),
              ElementsAre("/app+104 /app+128 ...", "vmlinux+f1"));
}

TEST_F(RecordReplayTest, AStackCopyIsUnwoundOnlyIfItsMachineAndAbiAreKnown) {
  perf::Attr event = EventWith(perf::kSampleRegsUser | perf::kSampleStackUser);
  event.sample_regs_user = 1 << 7 | 1 << 8;  // PERF_REG_X86_SP and PERF_REG_X86_IP
  const std::string copy =
      Words({kStackAddress, kLeafAddress, 16}) + small_program::StackBytes(kAppAddress) + Words({16});
  const std::string wide = SampleAt(1, Words({perf::kRegsAbi64}) + copy);
  EXPECT_THAT(Replay({event}, wide), ElementsAre(kWholeAppStack));
  EXPECT_THAT(Replay({event}, wide, "s390x"), ElementsAre("/app+104 ..."));
  EXPECT_THAT(Replay({event}, SampleAt(1, Words({perf::kRegsAbi32}) + copy)), ElementsAre("/app+104 ..."));
  EXPECT_EQ(SampleNumber(0).end, StackEnd::kNoUnwindInfo);
}

TEST_F(RecordReplayTest, ABranchCallStackIsCompleteOnlyIfItReachesTheThreadsEntry) {
  perf::Attr event = EventWith(perf::kSampleBranchStack);
  event.branch_sample_type = perf::kBranchSampleCallStack;
  const std::string in_kernel = Words({~uint64_t{0xff}, 0, 0});
  const std::string from_caller = Words({kAppAddress + 0x113, kAppAddress + 0x100, 0});
  const std::string from_start = Words({kAppAddress + 0x123, kAppAddress + 0x110, 0});
  EXPECT_THAT(Replay({event}, SampleAt(1, Words({3}) + in_kernel + from_caller + from_start) +
                                  SampleAt(2, Words({1}) + from_caller)),
              ElementsAre("/app+104 /app+114 /app+124", "/app+104 /app+114 ..."));
}

TEST_F(RecordReplayTest, EachMemberOfAGroupWeighsWhatItHasCountedSinceTheLastSample) {
  perf::Attr leader = EventWith(perf::kSampleRead);
  leader.read_format = perf::kReadGroup | perf::kReadId;
  perf::Attr member = leader;
  member.config = 1;
  Replay({leader, member},
         SampleAt(1, Words({2, 50, 100, 8, 101})) + SampleAt(2, Words({2, 70, 100, 8, 101})));
  ASSERT_EQ(run_.stream.samples.size(), 3U);
  EXPECT_EQ(SampleNumber(0).weight, 50U);
  EXPECT_EQ(SampleNumber(1).weight, 8U);
  EXPECT_EQ(SampleNumber(2).weight, 20U);
  EXPECT_NE(SampleNumber(1).metric, SampleNumber(0).metric);
  EXPECT_EQ(SampleNumber(2).metric, SampleNumber(0).metric);
}

TEST_F(RecordReplayTest, DamagedSamplesAndThoseOfUnknownEventsAreCounted) {
  const perf::Attr event = EventWith(perf::kSamplePeriod);
  EXPECT_THAT(Replay({event, event}, SampleAt(1) + SampleAt(2, Words({5}), /*id=*/999)), ElementsAre());
  EXPECT_EQ(summary_.unreadable_samples, 2U);
}

TEST_F(RecordReplayTest, LossesThatPerfReportsTwiceCountOnce) {
  Replay({EventWith(0)}, OtherRecordAt(1, perf::kRecordLost, Words({kFirstId, 4})) +
                             OtherRecordAt(2, perf::kRecordThrottle, "") +
                             OtherRecordAt(3, perf::kRecordLostSamples, Words({5})));
  const std::vector<LossRecord> losses = run_.stream.All<LossRecord>();
  ASSERT_EQ(losses.size(), 2U);
  EXPECT_EQ(losses[0].kind, LossKind::kRingFull);
  EXPECT_EQ(losses[0].count, 5U);
  EXPECT_EQ(losses[1].kind, LossKind::kThrottled);
}

TEST_F(RecordReplayTest, AnOffCpuSumComesAtTheEndOfItsThreadWithTheStackInItsRawData) {
  perf::Attr event = EventWith(perf::kSampleRaw);
  event.type = perf::kTypeSoftware;
  event.config = 10;  // PERF_COUNT_SW_BPF_OUTPUT
  const std::string wait =
      Words({Pair(kApp.pid, kApp.tid), /*length*/ 900, 2, perf::kContextUser, kAppAddress + 0x114});
  std::string raw_data;
  AppendFixed(raw_data, static_cast<uint32_t>(wait.size()));
  const std::string exit = Words({Pair(kApp.pid, 1), Pair(kApp.tid, 1), 5000});

  EXPECT_THAT(Replay({event}, EventNameRecord(kFirstId, "offcpu-time") +
                                  OtherRecordAt(5000, perf::kRecordExit, exit) + MappingAt(6000, "/later") +
                                  SampleAt(UINT64_MAX, raw_data + wait)),
              ElementsAre("/app+114 ..."));
  EXPECT_EQ(run_.stream.samples.at(0).time_ns, 5000U);
  EXPECT_EQ(SampleNumber(0).weight, 900U);
  EXPECT_EQ(summary_.end_ns, 6000U);
}

}  // namespace
}  // namespace xprof::made_recording
