#include "drivers/user/unsampled_time.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "target/base/posix.h"

namespace xprof {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class UnsampledTimeTest : public ::testing::Test, public TraceSink {
 protected:
  static constexpr uint32_t kPid = 7;

  // From 1,000 to 1,030 ms.
  static Shortfall Missed(Shortfall::Kind kind, uint64_t cpu_ms) {
    return {kind, cpu_ms * kMillisecond, kPid, "sshd", /*cpu=*/0, kSecond, kSecond + 30 * kMillisecond};
  }

  Frame NamedFrame(const std::string& /*module*/, const std::string& function) override {
    frames_.push_back(function);
    return {};
  }
  void AddSample(uint64_t time_ns, TaskId /*task*/, TracedSite& site, SampleRecord sample) override {
    EXPECT_EQ(site.end, StackEnd::kNotSampled);
    samples_ms_.emplace_back(time_ns / kMillisecond, sample.weight / kMillisecond);
  }
  void OnTopicalNote(const NoteRecord& note) override { notes_.push_back(note); }

  uint32_t AddMetric(MetricRole /*role*/) override { return 0; }
  uint32_t AddStallReason(const std::string&) override { return 0; }
  uint32_t AddDeviceModule(uint64_t, std::string) override { return 0; }
  void AddTrialBuild(const TrialBuildRecord&) override {}
  uint32_t AddTrack(TrackRecord /*track*/) override { return 0; }
  AddressSpace SpaceOf(TaskId /*task*/, const std::vector<Mapping>& /*mappings*/) override { return {}; }
  void AddSlice(uint64_t /*start_ns*/, TaskId /*task*/, TracedSite& /*site*/,
                SliceRecord /*slice*/) override {}
  void AddCounter(uint64_t /*time_ns*/, CounterRecord /*counter*/) override {}
  void AddSource(const SourceRecord& /*source*/) override {}
  void AddThreadName(const ThreadNameRecord& /*name*/) override {}
  void AddGeneratedFunction(const GeneratedFunctionRecord& /*function*/) override {}

  ProcessOffers offers_;
  UnsampledTime unsampled_{UserSampling::kAttaching, offers_, *this};
  std::vector<std::string> frames_;
  std::vector<std::pair<uint64_t, uint64_t>> samples_ms_;  // The time and the weight.
  std::vector<NoteRecord> notes_;
};

TEST_F(UnsampledTimeTest, TheTimeIsSpreadOverItsSpanAndNoted) {
  unsampled_.Add(Missed(Shortfall::Kind::kUnwatched, 27));
  EXPECT_THAT(frames_, ElementsAre("[Before attaching]"));
  EXPECT_THAT(samples_ms_, ElementsAre(Pair(1010, 9), Pair(1020, 9), Pair(1030, 9)));

  unsampled_.WriteNotes(/*sampled_ns=*/kSecond, /*unknown_owners_ns=*/0);
  ASSERT_EQ(notes_.size(), 1);
  EXPECT_EQ(notes_[0].severity, Severity::kNote);
  EXPECT_EQ(
      notes_[0].text,
      "Of 1.027 s of CPU time, 0.027 s were missed and show without a function: 0.027 s before attaching.");
}

TEST_F(UnsampledTimeTest, MuchRefusedTimeGetsAWarningWithTheProgramAndTheRemedy) {
  offers_.SetRefusal(kPid, {"it hides", "find it"});
  unsampled_.Add(Missed(Shortfall::Kind::kUnwatched, 500));
  unsampled_.WriteNotes(/*sampled_ns=*/kSecond, /*unknown_owners_ns=*/0);
  EXPECT_THAT(frames_, ElementsAre("[Not sampled]"));
  ASSERT_EQ(notes_.size(), 1);
  EXPECT_EQ(notes_[0].severity, Severity::kWarning);
  EXPECT_THAT(notes_[0].text, HasSubstr("Not sampled: sshd, because it hides; find it."));
}

TEST_F(UnsampledTimeTest, APauseMissesNothing) {
  Shortfall shortfall = Missed(Shortfall::Kind::kBetweenSamples, 500);
  shortfall.is_in_pause = true;
  unsampled_.Add(shortfall);
  unsampled_.WriteNotes(/*sampled_ns=*/0, /*unknown_owners_ns=*/0);
  EXPECT_TRUE(samples_ms_.empty() && notes_.empty());
}

}  // namespace
}  // namespace xprof
