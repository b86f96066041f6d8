#include "host/query/selection.h"

#include <gmock/gmock.h>

#include "host/diagnosis/diagnosis.h"
#include "tests/unit/host/query/rows.h"

namespace xprof {
namespace {

using namespace made;
using enum DimensionId;
using testing::Contains;
using testing::ElementsAre;

Filter Only(DimensionId id, const std::string& value) {
  return {.dimension = &GetDimension(id), .value = value};
}

Filter AllBut(DimensionId id, const std::string& value) {
  return {.dimension = &GetDimension(id), .value = value, .is_negated = true};
}

Profile Narrowed(const Stream& stream, const Selection& selection) {
  return Selected(Load({stream}), selection, Query());
}

// Each weight is a different power of ten, so a sum tells which samples were kept.
Stream FourSamples() {
  Stream stream;
  stream.Cpu({kMain}, 1, /*thread=*/1, /*time_ns=*/10);
  stream.Cpu({kMain, kSolve}, 10, /*thread=*/1, /*time_ns=*/20);
  stream.Cpu({kMain, kSolve}, 100, /*thread=*/2, /*time_ns=*/30);
  stream.Cpu({kMain, kFolded}, 1000, /*thread=*/2, /*time_ns=*/40);
  return stream;
}

uint64_t KeptOfFourSamples(const Selection& selection) {
  return Total(Narrowed(FourSamples(), selection), MetricRole::kCpuTime);
}

std::vector<std::string> TextsOfFindings(const Profile& profile) {
  std::vector<std::string> texts;
  for (const NoteRecord& finding : Diagnose(profile)) texts.push_back(finding.text);
  return texts;
}

TEST(Selecting, ValuesOfOneDimensionAreAlternativesAndAllDimensionsMustHold) {
  EXPECT_EQ(KeptOfFourSamples({.filters = {Only(kFunction, "main"), Only(kFunction, "solve")}}), 111U);
  EXPECT_EQ(KeptOfFourSamples({.filters = {Only(kFunction, "solve"), Only(kThreadId, "51")}}), 100U);
}

TEST(Selecting, ANegatedValueIsLeftOutEvenIfItIsWanted) {
  EXPECT_EQ(KeptOfFourSamples({.filters = {AllBut(kFunction, "solve")}}), 1001U);
  EXPECT_EQ(KeptOfFourSamples({.filters = {Only(kFunction, "solve"), AllBut(kFunction, "solve")}}), 0U);
}

TEST(Selecting, AThreadNeedsNoIdAndAFoldedFunctionNoOtherNames) {
  EXPECT_EQ(KeptOfFourSamples({.filters = {Only(kThread, "worker")}}), 1100U);
  EXPECT_EQ(KeptOfFourSamples({.filters = {Only(kThread, "worker (TID: 51)")}}), 1100U);
  for (const DimensionId id : {kFunction, kFunctionOnly, kFunctionFull, kSourceFunction}) {
    EXPECT_EQ(KeptOfFourSamples({.filters = {Only(id, "left")}}), 1000U);
  }
}

TEST(Selecting, AFilterThatMatchesNothingGetsASuggestion) {
  const Profile profile =
      Narrowed(FourSamples(), {.filters = {Only(kFunction, "solv"), Only(kThreadId, "51")}});
  const std::vector<std::string> texts = TextsOfFindings(profile);
  EXPECT_THAT(texts, Contains("The filters keep 0 samples."));
  EXPECT_EQ(texts.back(),
            "No sample has function=solv. Did you mean solve? -group-by function lists the values.");
}

TEST(Selecting, TheDiagnosisStaysThatOfTheWhole) {
  const Profile profile = Narrowed(FourSamples(), {.filters = {Only(kFunction, "main")}});
  EXPECT_THAT(TextsOfFindings(profile), Contains(testing::StartsWith("Only 4 samples were collected")));
}

TEST(Selecting, WhatIsDroppedDoesNotBecomeUnsampledTime) {
  Stream stream = FourSamples();
  stream.Write(TotalRecord{.metric = kCpuTimeMetric, .total = 1116});
  EXPECT_EQ(Narrowed(stream, {.filters = {Only(kFunction, "main")}}).UnsampledCpuNs(), 5U);
}

TEST(Selecting, SlicesFollowTheirSamples) {
  Stream stream;
  stream.Wait(0, 5, /*thread=*/1);
  stream.Cpu({kMain}, 1, /*thread=*/1);
  stream.Wait(9, 7, /*thread=*/2);
  const Profile profile = Narrowed(stream, {.filters = {Only(kThread, "worker")}});
  ASSERT_EQ(profile.slices.size(), 1U);
  ASSERT_EQ(profile.slices[0].sample, 0U);
  EXPECT_EQ(profile.LengthOf(profile.slices[0]), 7U);
}

TEST(Selecting, CountingSamplesLeavesTracedMetricsAndDropsFormulas) {
  Stream stream = FourSamples();
  stream.Wait(0, 70);
  stream.Write(FormulaRecord{.name = "CPI"});
  const Profile profile = Selected(Load({stream}, Detail::kSums), {.counts_samples = true}, Query());
  EXPECT_THAT(Rows(profile, {kThreadId}), ElementsAre("50 2", "51 2"));
  EXPECT_EQ(profile.CpuTime()->unit, Unit::kEvents);
  EXPECT_THAT(Rows(profile, {kProcess}, SortedBy(profile, MetricRole::kWaitTime)), ElementsAre("app 70"));
  EXPECT_TRUE(profile.formulas.empty());
}

std::string StackInMode(const std::vector<Code>& stack, StackMode mode) {
  Stream stream;
  stream.Cpu(stack, 1);
  const Profile profile = Narrowed(stream, {.stack_mode = mode});
  EXPECT_EQ(profile.charged_frames.size(), profile.stacks.size());
  return StackText(profile, profile.samples.at(0));
}

TEST(SystemFrames, AreHiddenOrKeptOneDeep) {
  const std::vector<Code> stack = {kMemcpy, kMain, kQsort, kMemcpy, kSolve, kMemcpy};
  EXPECT_EQ(StackInMode(stack, StackMode::kUserOnly), "main;solve");
  EXPECT_EQ(StackInMode(stack, StackMode::kUserPlusOne), "main;qsort;solve;memcpy");
}

TEST(SystemFrames, AStackOfNothingElseStaysWhole) {
  EXPECT_EQ(StackInMode({kQsort, kMemcpy}, StackMode::kUserOnly), "qsort;memcpy");
}

TEST(TimeFilter, IncludesItsStartAndNotItsEnd) {
  EXPECT_EQ(KeptOfFourSamples({.from_ns = 20, .until_ns = 40}), 110U);
}

TEST(TimeFilter, AWaitThatCrossesAnEdgeCountsForThePartInside) {
  Stream stream;
  stream.Wait(100, 800);
  const auto waited_ns = [&](uint64_t from_ns, uint64_t until_ns) {
    return Total(Narrowed(stream, {.from_ns = from_ns, .until_ns = until_ns}), MetricRole::kWaitTime);
  };
  EXPECT_EQ(waited_ns(0, 300), 200U);
  EXPECT_EQ(waited_ns(300, UINT64_MAX), 600U);
  EXPECT_EQ(waited_ns(300, 350), 50U);
  EXPECT_EQ(waited_ns(50, 1000), 800U);
  EXPECT_EQ(waited_ns(0, 100), 0U);
  EXPECT_EQ(waited_ns(900, 1000), 0U);
}

TEST(TimeFilter, ACutWaitStartsAtTheEdgeAndStillCountsAsOne) {
  Stream stream;
  stream.Wait(100, 800);
  const Profile profile = Narrowed(stream, {.from_ns = 300, .until_ns = 350});
  EXPECT_EQ(profile.StartOf(profile.slices.at(0)), 300U);
  EXPECT_THAT(Rows(profile, {kFunction}), ElementsAre("main 50"));
  EXPECT_EQ(Total(profile, MetricRole::kWaitCount), 1U);
  EXPECT_EQ(Total(Narrowed(stream, {.from_ns = 900}), MetricRole::kWaitCount), 0U);
}

TEST(TimeFilter, ATransfersBytesAreSharedOutAndItsCauseStaysWithItsStart) {
  Stream stream;
  stream.Launch({.queue = stream.Queue(), .call_ns = 5, .start_ns = 100, .length_ns = 30, .bytes = 100});
  const Profile before = Narrowed(stream, {.until_ns = 110});
  const Profile after = Narrowed(stream, {.from_ns = 110});
  EXPECT_EQ(Total(before, MetricRole::kTransferBytes), 33U);
  EXPECT_EQ(Total(after, MetricRole::kTransferBytes), 67U);
  EXPECT_EQ(before.QueuedNs(before.slices.back()), 95U);
  EXPECT_EQ(after.QueuedNs(after.slices.back()), 0U);
}

TEST(TimeFilter, GoesByTheResultsClock) {
  Stream first({.unix_ns = 5000});
  Stream later({.start_ns = 77, .unix_ns = 5200});
  later.Wait(0, 300);
  const Profile profile = Selected(Load({first, later}), {.from_ns = 100, .until_ns = 260}, Query());
  EXPECT_EQ(Total(profile, MetricRole::kWaitTime), 60U);
}

TEST(TimeFilter, WhatIsCutOffLeavesTheCountedTotalToo) {
  Stream stream;
  stream.Wait(100, 800);
  stream.Write(TotalRecord{.metric = stream.Metric(MetricRole::kWaitTime), .total = 805});
  EXPECT_EQ(Narrowed(stream, {.until_ns = 300}).metrics.at(0).counted, 205U);
}

TEST(Selecting, AValueThatAnotherFilterDropsIsNotCalledUnknown) {
  const Profile profile =
      Narrowed(FourSamples(), {.filters = {Only(kFunction, "main"), Only(kThreadId, "51")}});
  EXPECT_EQ(TextsOfFindings(profile).back(), "The filters keep 0 samples.");
}

}  // namespace
}  // namespace xprof
