#include "host/result/result_dir.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "target/format/chunk.h"
#include "tests/unit/host/base/scratch_directory.h"
#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;

class ResultDirectories : public testing::Test {
 protected:
  ResultDir Create(const std::string& pattern, const Manifest& manifest = {}) const {
    return ResultDir::Create(scratch_ / pattern, "hs", manifest);
  }
  std::string NameCreatedBy(const std::string& pattern) const { return Create(pattern).path().filename(); }

  // Joins as a rank does, which then writes its stream.
  ResultDir JoinAsRank(unsigned rank, const Manifest& manifest) const {
    ResultDir result = ResultDir::CreateOrJoin(scratch_ / kDefaultResultPattern, "hs", manifest, rank);
    scratch_.Write(result.StreamPath(rank), "");
    return result;
  }

  const ScratchDirectory scratch_;
};

TEST_F(ResultDirectories, OneCounterServesAllAnalysisTypes) {
  EXPECT_EQ(NameCreatedBy(kDefaultResultPattern), "r000hs");
  fs::create_directory(scratch_ / "r041tr");
  EXPECT_EQ(NameCreatedBy(kDefaultResultPattern), "r042hs");
}

TEST_F(ResultDirectories, TheCounterHasADigitForEachAtSignAndMayOutgrowThem) {
  EXPECT_EQ(NameCreatedBy("run@@@@@-{at}/"), "run00000-hs");
  fs::create_directory(scratch_ / "r999hs");
  EXPECT_EQ(NameCreatedBy(kDefaultResultPattern), "r1000hs");
}

TEST_F(ResultDirectories, AFileCountsOnlyIfItCouldTakeAResultsName) {
  scratch_.Write("r2024-notes.txt", "");
  scratch_.Write("r000hs", "");
  EXPECT_EQ(NameCreatedBy(kDefaultResultPattern), "r001hs");
}

TEST_F(ResultDirectories, ADirectoryIsTakenOnlyIfItIsEmpty) {
  fs::create_directory(scratch_ / "mine");
  EXPECT_EQ(NameCreatedBy("mine"), "mine");
  EXPECT_EQ(ErrorThrownBy([&] { Create("mine"); }).status(), ExitStatus::kUsage);
  EXPECT_EQ(ErrorThrownBy([&] { ResultDir::CheckUnused(scratch_ / "mine", "hs"); }).status(),
            ExitStatus::kUsage);
}

TEST_F(ResultDirectories, DiscardingRemovesOnlyTheDirectoriesThatWereMade) {
  fs::create_directory(scratch_ / "old");
  Create("old/new/result").Discard();
  EXPECT_TRUE(fs::is_empty(scratch_ / "old"));
}

TEST_F(ResultDirectories, TheLatestIsTheHighestNumberWhateverTheTimes) {
  const ResultDir first = Create(kDefaultResultPattern);
  const ResultDir second = Create(kDefaultResultPattern);
  const fs::file_time_type now = fs::file_time_type::clock::now();
  fs::last_write_time(first.ManifestPath(), now + std::chrono::hours(1));
  EXPECT_EQ(ResultDir::OpenLatest(scratch_.path()).path(), second.path());

  const ResultDir named = Create("named");
  fs::last_write_time(named.ManifestPath(), now + std::chrono::hours(2));
  EXPECT_EQ(ResultDir::OpenLatest(scratch_.path()).path(), named.path());
}

TEST_F(ResultDirectories, TheManifestKeepsAnyText) {
  const Manifest manifest{.analysis = "hotspots", .target = "\"カード\"\n", .job = "a\\b", .rank_count = 4};
  const ResultDir opened = ResultDir::Open(Create("result", manifest).ManifestPath());
  EXPECT_THAT(opened.manifest(), FieldsAre("hotspots", "\"カード\"\n", "a\\b", 4, testing::IsEmpty()));
}

TEST_F(ResultDirectories, TheManifestSpellsOutBytesThatAreNotUtf8) {
  EXPECT_EQ(ResultDir::Open(Create("result", {.target = "a\xff"}).path()).manifest().target, "a\\xff");
}

TEST_F(ResultDirectories, ADamagedManifestDoesNotStopAReport) {
  for (const char* text :
       {"", "[1]", R"({"analysis": "hot)", R"({"analysis": 1, "ranks": -1, "format": "x"})"}) {
    const fs::path manifest = scratch_.Write("result/result.json", text);
    EXPECT_THAT(ResultDir::Open(manifest).manifest(), FieldsAre("", "", "", 0, testing::IsEmpty())) << text;
  }
}

TEST_F(ResultDirectories, TheFirstFormatOpensAndANewerOneIsRefused) {
  const fs::path first = scratch_.Write("first/result.json", R"({"format": 1, "analysis": "hotspots"})");
  EXPECT_EQ(ResultDir::Open(first).manifest().analysis, "hotspots");
  const fs::path newer =
      scratch_.Write("newer/result.json", "{\"format\": " + std::to_string(kFormatVersion + 1) + "}");
  EXPECT_EQ(ErrorThrownBy([&] { ResultDir::Open(newer); }).remedy(), "open it with a newer xprof");
}

TEST_F(ResultDirectories, AMissingResultIsToldFromAForeignDirectory) {
  EXPECT_THAT(ErrorThrownBy([&] { ResultDir::Open(scratch_ / "none"); }).what(), HasSubstr("does not exist"));
  EXPECT_THAT(ErrorThrownBy([&] { ResultDir::Open(scratch_.path()); }).what(),
              HasSubstr("not an xprof result"));
}

TEST_F(ResultDirectories, RanksShareAResultOnlyWithinOneRunOfOneJob) {
  const Manifest job{.job = "7", .rank_count = 2};
  EXPECT_EQ(JoinAsRank(0, job).path().filename(), "r000hs");
  EXPECT_EQ(JoinAsRank(1, {.job = "77", .rank_count = 2}).path().filename(), "r001hs");
  EXPECT_EQ(JoinAsRank(1, job).path().filename(), "r000hs");
  EXPECT_EQ(JoinAsRank(1, job).path().filename(), "r002hs");
}

TEST_F(ResultDirectories, OnlyTheLastRankToFinishFinalizes) {
  const Manifest job{.job = "7", .rank_count = 2};
  ResultDir first = JoinAsRank(0, job);
  ResultDir second = JoinAsRank(1, job);
  EXPECT_FALSE(second.FinishRank(1));
  EXPECT_TRUE(first.FinishRank(0));
  EXPECT_EQ(std::distance(fs::directory_iterator(first.path()), {}), 3) << "the manifest and two streams";
}

TEST_F(ResultDirectories, ALaunchInPartsExpectsTheRanksOfThosePartsThatRunXprof) {
  ResultDir first = JoinAsRank(0, {.job = "7", .rank_count = 1});
  first.ExpectRanks({.first = 0, .count = 1});
  const Manifest second_part{.job = "7", .rank_count = 2};
  ResultDir second = JoinAsRank(5, second_part);
  second.ExpectRanks({.first = 5, .count = 2});
  EXPECT_FALSE(first.FinishRank(0));
  EXPECT_FALSE(second.FinishRank(5));
  EXPECT_TRUE(JoinAsRank(6, second_part).FinishRank(6));
  EXPECT_EQ(ResultDir::Open(first.path()).manifest().rank_count, 3U);
}

}  // namespace
}  // namespace xprof
