#include "host/diagnosis/diagnosis.h"

#include <gmock/gmock.h>

#include "host/model/escaped_time.h"
#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A run of one second on one thread, under perf_event as root, whose figures each test then alters.
class Diagnosis : public testing::Test {
 protected:
  Diagnosis() {
    stream_.description.driver = "perf_event";
    stream_.description.samples_kernel = true;
    profile_.threads.resize(1);
    Lasts(kSecond, kSecond);
    Samples(1000);
  }

  void Lasts(uint64_t elapsed_ns, uint64_t cpu_ns) {
    stream_.end.time_ns = stream_.start.time_ns + elapsed_ns;
    cpu_.counted = cpu_ns;
  }

  void Samples(uint64_t count) {
    cpu_.sample_count = count;
    cpu_.sampled = count * cpu_.period;
  }

  void Loses(LossKind kind, uint64_t count) { stream_.losses[static_cast<size_t>(kind)] = count; }

  void UsesPtrace() {
    stream_.description.driver = "ptrace";
    stream_.description.samples_kernel = false;
  }

  void HasThreads(uint32_t count) {
    profile_.threads.resize(count);
    for (uint32_t tid = 0; tid < count; ++tid) profile_.threads[tid].record.tid = tid;
  }

  std::string Said(Severity severity) const {
    std::string all;
    for (const NoteRecord& finding : Diagnose(profile_)) {
      if (finding.severity == severity) all += finding.text + "\n";
    }
    return all;
  }
  std::string Warnings() const { return Said(Severity::kWarning); }
  std::string Notes() const { return Said(Severity::kNote); }

  Profile profile_ = ScriptedStream::Read(ScriptedStream().Finish());
  StreamInfo& stream_ = profile_.streams[0];
  MetricInfo& cpu_ = profile_.metrics[0];
};

TEST_F(Diagnosis, AHealthyRunHasNoFinding) { EXPECT_THAT(Diagnose(profile_), IsEmpty()); }

TEST_F(Diagnosis, NoSamplesOfAShortApp) {
  Lasts(kMillisecond, kMillisecond / 2);
  Samples(0);
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("No samples were collected: the app was too short"),
                                HasSubstr("Lower -knob sampling-interval")));
}

TEST_F(Diagnosis, NoSamplesOfASleepingApp) {
  Lasts(kSecond, kMillisecond);
  Samples(0);
  EXPECT_THAT(Warnings(), HasSubstr("No samples were collected: the app slept"));
}

TEST_F(Diagnosis, NoSamplesWhenThrottled) {
  Samples(0);
  Loses(LossKind::kThrottled, 9);
  EXPECT_THAT(Warnings(), HasSubstr("No samples were collected: sampling was throttled"));
}

TEST_F(Diagnosis, NoSamplesInTheKernel) {
  Samples(0);
  stream_.description.samples_kernel = false;
  stream_.exit->system_ns = kSecond;
  EXPECT_THAT(Warnings(), HasSubstr("No samples were collected: the app ran mostly in the kernel"));
}

TEST_F(Diagnosis, NoSamplesOfARareEvent) {
  Samples(0);
  cpu_.name = "cache-misses";
  cpu_.role = MetricRole::kEvent;
  EXPECT_THAT(Warnings(),
              AllOf(HasSubstr("No samples were collected: the event never fired"), HasSubstr("sa=")));
}

TEST_F(Diagnosis, AFewSamplesOfAShortAppAreANoteWithoutAnIntervalThatPtraceLacks) {
  UsesPtrace();
  Lasts(10 * kMillisecond, 8 * kMillisecond);
  Samples(3);
  EXPECT_EQ(Warnings(), "");
  EXPECT_THAT(Notes(), AllOf(HasSubstr("Only 3 samples"), Not(HasSubstr("sampling-interval"))));
}

TEST_F(Diagnosis, SkippedTimerPeriodsAreNothing) {
  Lasts(12 * kMillisecond, 12 * kMillisecond);
  cpu_.sample_count = 84;
  cpu_.sampled = 10 * kMillisecond;
  Loses(LossKind::kNotTaken, 16);
  EXPECT_THAT(Diagnose(profile_), IsEmpty());
  EXPECT_EQ(profile_.LostSampleCount(), 0U);
}

TEST_F(Diagnosis, TimeThatPtraceMissesOnACrowdedCpuIsNamed) {
  UsesPtrace();
  Samples(400);
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("No sample covers 60 %"), HasSubstr("between the kernel's ticks")));
}

TEST_F(Diagnosis, TheSeverityOfALossFollowsItsShare) {
  Samples(995);
  Loses(LossKind::kRingFull, 5);
  EXPECT_THAT(Diagnose(profile_), IsEmpty());

  Samples(970);
  Loses(LossKind::kRingFull, 30);
  EXPECT_EQ(Warnings(), "");
  EXPECT_THAT(Notes(), HasSubstr("30 samples (3.0 %) were lost because the kernel's buffer was full"));

  Samples(800);
  Loses(LossKind::kRingFull, 200);
  EXPECT_THAT(Warnings(), HasSubstr("200 samples (20.0 %) were lost"));
}

TEST_F(Diagnosis, ABurstLostInAShortRunIsNoWarning) {
  Lasts(kSecond, 5 * kMillisecond);
  cpu_.sample_count = 25;
  cpu_.sampled = 2 * kMillisecond;
  Loses(LossKind::kRingFull, 25);
  EXPECT_EQ(Warnings(), "");
  EXPECT_THAT(Notes(), HasSubstr("were lost"));
}

TEST_F(Diagnosis, ALongerIntervalIsNoRemedyForALossAtTheFastStart) {
  // The first 50 ms give 500 samples and the rest 950. Either 200 light ones are lost, or 200 whole ones.
  cpu_.sample_count = 500 + 950 - 200;
  Loses(LossKind::kRingFull, 200);

  cpu_.sampled = 980 * kMillisecond;
  EXPECT_THAT(Notes(), AllOf(HasSubstr("-resume-after 0.05"), Not(HasSubstr("sampling-interval"))));

  cpu_.sampled = 800 * kMillisecond;
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("Raise -knob sampling-interval"), Not(HasSubstr("-resume-after"))));
}

TEST_F(Diagnosis, ARunWithoutAFastStartLosesNothingThere) {
  Loses(LossKind::kRingFull, 30);
  EXPECT_THAT(Notes(), AllOf(HasSubstr("Raise -knob sampling-interval"), Not(HasSubstr("-resume-after"))));
}

TEST_F(Diagnosis, TheRemedyForALossFitsWhoSampled) {
  Samples(800);
  Loses(LossKind::kRingFull, 200);
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("Raise -knob sampling-interval"), Not(HasSubstr("ulimit"))));

  stream_.description.samples_kernel = false;
  EXPECT_THAT(Warnings(), HasSubstr("ulimit -l"));

  profile_.manifest.analysis = "import";
  stream_.description.driver = "perf record";
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("perf record -F"), Not(HasSubstr("-knob"))));
}

// The same run, with 10,000 waits that are half without stacks.
class WaitDiagnosis : public Diagnosis {
 protected:
  WaitDiagnosis() {
    MetricInfo waits;
    waits.role = MetricRole::kWaitTime;
    waits.sample_count = 10000;
    waits.sampled = 2 * kSecond;
    const auto metric = static_cast<MetricIndex>(profile_.metrics.size());
    profile_.metrics.push_back(waits);
    for (const StackEnd end : {StackEnd::kComplete, StackEnd::kNotCollected}) {
      Sample sample{};
      sample.weight = kSecond;
      sample.metric = metric;
      sample.end = end;
      profile_.samples.push_back(sample);
    }
  }

  void HasNoStacks() {
    for (Sample& sample : profile_.samples) sample.end = StackEnd::kNotCollected;
  }
};

TEST_F(WaitDiagnosis, NoIntervalIsOfferedForLostWaits) {
  Loses(LossKind::kRingFull, 500);
  EXPECT_THAT(Notes(),
              AllOf(HasSubstr("enable-stack-collection=false"), Not(HasSubstr("sampling-interval"))));
  HasNoStacks();
  EXPECT_THAT(Notes(), AllOf(HasSubstr("-collect hotspots"), Not(HasSubstr("enable-stack-collection"))));
}

TEST_F(WaitDiagnosis, OnlyAnOrdinaryUserIsToldToBecomeRoot) {
  Loses(LossKind::kRingFull, 5);
  EXPECT_EQ(Notes(), "50 % of the wait time has no stack, since samples were lost while threads waited.\n");
  stream_.description.samples_kernel = false;
  EXPECT_THAT(Notes(), HasSubstr("every stack is taken as root"));
}

TEST_F(WaitDiagnosis, StacksThatWereNotAskedForAreNotMissed) {
  HasNoStacks();
  EXPECT_THAT(Diagnose(profile_), IsEmpty());
}

TEST_F(Diagnosis, TheSeverityOfThrottlingFollowsTheTimeAtRest) {
  Loses(LossKind::kThrottled, 1);
  EXPECT_THAT(Diagnose(profile_), IsEmpty());
  Loses(LossKind::kThrottled, 200);
  EXPECT_THAT(Warnings(), HasSubstr("throttled sampling 200 times"));
}

TEST_F(Diagnosis, MostTimeInShortThreadsIsAWarningWithARemedyThatTheDriverHas) {
  HasThreads(2000);
  Samples(60);
  EXPECT_THAT(Warnings(),
              AllOf(HasSubstr("No sample covers 94 %"), HasSubstr("Lower -knob sampling-interval")));
  UsesPtrace();
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("No sample covers 94 %"), HasSubstr("-knob driver=perf"),
                                Not(HasSubstr("sampling-interval"))));
}

TEST_F(Diagnosis, LateTimersGrowFromNothingToAWarning) {
  Samples(950);
  EXPECT_THAT(Diagnose(profile_), IsEmpty());
  Samples(850);
  EXPECT_EQ(Warnings(), "");
  EXPECT_THAT(Notes(), HasSubstr("interrupts came late"));
  Samples(170);
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("No sample covers 83 %"), HasSubstr("interrupts came late")));
}

TEST_F(Diagnosis, SystemTimeIsANoteUntilHardlyAnythingElseIsLeft) {
  stream_.description.samples_kernel = false;
  Samples(300);
  stream_.exit->system_ns = 700 * kMillisecond;
  EXPECT_EQ(Warnings(), "");
  EXPECT_THAT(Notes(), HasSubstr("mostly system time"));
  Samples(50);
  stream_.exit->system_ns = 950 * kMillisecond;
  EXPECT_THAT(Warnings(), HasSubstr("mostly system time"));
}

TEST_F(Diagnosis, EscapedTimeIsNamedOnceWithItsProgram) {
  Samples(500);
  stream_.escaped_ns = kSecond / 2;
  stream_.gaps = {{GapCause::kUnreadable, "solver"}};
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("50 % of the CPU time (500 ms) escaped"), HasSubstr("solver"),
                                HasSubstr("chmod +r")));
  EXPECT_EQ(Diagnose(profile_).size(), 1U);
}

TEST_F(Diagnosis, ABriefSetuidHelperIsNothing) {
  stream_.escaped_ns = 2 * kMillisecond;
  stream_.gaps = {{GapCause::kGainsRights, "fusermount"}};
  EXPECT_THAT(Diagnose(profile_), IsEmpty());
}

TEST_F(Diagnosis, AnEscapeThatAPauseKeepsFromBeingMeasuredIsStillNamed) {
  stream_.pauses = {{stream_.end.time_ns, true}};
  stream_.gaps = {{GapCause::kGainsRights, "starter"}};
  EXPECT_THAT(Warnings(), AllOf(HasSubstr("A part of the app escaped"), HasSubstr("starter")));
}

TEST_F(Diagnosis, ALaterReportRepeatsOnlyWhatBearsOnIt) {
  stream_.notes = {{Severity::kWarning, "data", NoteTopic::kEveryReport},
                   {Severity::kWarning, "callers", NoteTopic::kCallers},
                   {Severity::kWarning, "run", NoteTopic::kRun},
                   {Severity::kNote, "aside"}};
  const auto text = [](const char* wanted) { return testing::Field(&NoteRecord::text, wanted); };
  EXPECT_THAT(WarningsForReport(profile_, Callers::kHidden), testing::ElementsAre(text("data")));
  EXPECT_THAT(WarningsForReport(profile_, Callers::kShown),
              testing::ElementsAre(text("data"), text("callers")));
  EXPECT_EQ(Diagnose(profile_).size(), 4U);
}

StreamInfo StreamThatUsed(const char* driver, uint64_t user_ns, uint64_t system_ns) {
  StreamInfo stream;
  stream.description.driver = driver;
  stream.exit = ExitRecord{.user_ns = user_ns, .system_ns = system_ns};
  return stream;
}

TEST(EscapedTime, IsWhatTheKernelChargedBeyondTheEventsTotal) {
  StreamInfo stream = StreamThatUsed("perf_event", 1100, 100);
  stream.gaps = {{GapCause::kUnreadable, "solver"}};
  EXPECT_EQ(EscapedNs(stream, {.counted_ns = 1050, .sampled_ns = 900}), 150U);
}

TEST(EscapedTime, NeedsNoKnownCauseWhenUserTimeIsMissing) {
  EXPECT_EQ(EscapedNs(StreamThatUsed("perf_event", 2000, 0), {.counted_ns = 1000}), 1000U);
}

TEST(EscapedTime, IsNotTheKernelsWorkAroundShortProcesses) {
  EXPECT_EQ(EscapedNs(StreamThatUsed("perf_event", 500, 900), {.counted_ns = 1000}), 0U);
}

TEST(EscapedTime, IsNotWhatWasPaused) {
  StreamInfo stream = StreamThatUsed("perf_event", 2000, 0);
  stream.pauses = {{0, true}};
  EXPECT_EQ(EscapedNs(stream, {.counted_ns = 1000}), 0U);
}

TEST(EscapedTime, IncludesA32BitProgramOnlyUnderPtrace) {
  StreamInfo stream = StreamThatUsed("ptrace", 2000, 300);
  stream.gaps = {{GapCause::k32Bit, "old"}};
  EXPECT_EQ(EscapedNs(stream, {.counted_ns = 2300, .sampled_ns = 1200}), 800U);
  stream.description.driver = "perf_event";
  EXPECT_EQ(EscapedNs(stream, {.counted_ns = 2200, .sampled_ns = 2200}), 0U);
}

}  // namespace
}  // namespace xprof
