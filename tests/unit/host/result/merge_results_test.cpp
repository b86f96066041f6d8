#include "host/result/merge_results.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class MergedResults : public testing::Test {
 protected:
  // Each stream holds its own path within the scratch directory.
  MergeInput Input(const std::string& name, const Manifest& manifest,
                   const std::vector<std::string>& streams) {
    const ResultDir result = ResultDir::Create(scratch_ / name, "hs", manifest);
    for (const std::string& stream : streams) {
      const fs::path path = fs::path(name) / stream;
      scratch_.Write(path, path);
    }
    return {.name = name, .result = result};
  }

  ResultDir Merge(const std::vector<MergeInput>& inputs, const std::string& name) {
    return MergeResults(inputs, /*symbols=*/{}, scratch_ / name);
  }

  // "NEW NAME, ORIGIN, CONTENTS" of each stream.
  static std::vector<std::string> StreamsOf(const ResultDir& result) {
    std::vector<std::string> streams;
    for (const fs::path& path : result.StreamPaths()) {
      const Origin& origin = result.manifest().origins.at(result.OriginOfStream(path));
      streams.push_back(fmt::format("{}, {}, {}", path.stem().string(), origin.name, ReadSmallFile(path)));
    }
    return streams;
  }

  const ScratchDirectory scratch_;
  const MergeInput job_ = Input("job", {.analysis = "hotspots", .job = "key", .rank_count = 2},
                                {"stream-3.xps", "stream-3r1.xps", "stream-7.xps"});
  const MergeInput card_ = Input("card", {.analysis = "hotspots", .target = "mic0"}, {"stream-0.xps"});
};

TEST_F(MergedResults, NumberTheStreamsAnewAndKeepRunsTogether) {
  const ResultDir merged = Merge({card_, job_}, "merged");
  EXPECT_THAT(StreamsOf(merged),
              ElementsAre("stream-0, card, card/stream-0.xps", "stream-1, job, job/stream-3.xps",
                          "stream-1r1, job, job/stream-3r1.xps", "stream-2, job, job/stream-7.xps"));
  EXPECT_EQ(merged.manifest().analysis, "hotspots");
  EXPECT_EQ(merged.manifest().target, "");
  EXPECT_EQ(merged.manifest().job, "");
  EXPECT_EQ(merged.manifest().origins.at(0).target, "mic0");
}

TEST_F(MergedResults, MergeAgainWithTheirOwnOrigins) {
  const MergeInput renamed = Input("odd", {.analysis = "threading"}, {"stream-0 copy.xps", "stream-0.xps"});
  const MergeInput first = {.name = "first", .result = Merge({card_, renamed}, "first")};
  const MergeInput last = Input("last", {.analysis = "hotspots"}, {"stream-0.xps"});
  const ResultDir merged = Merge({last, first}, "second");
  EXPECT_THAT(StreamsOf(merged),
              ElementsAre("stream-0, last, last/stream-0.xps", "stream-1, card, card/stream-0.xps",
                          "stream-2, odd, odd/stream-0 copy.xps", "stream-3, odd, odd/stream-0.xps"));
  EXPECT_EQ(merged.manifest().analysis, "merged");
}

TEST_F(MergedResults, HaveAStreamForWhatAnInputLacked) {
  MergeInput lacking = card_;
  lacking.missing_streams = "A rank wrote nothing.";
  const std::vector<std::string> streams = StreamsOf(Merge({lacking, job_}, "merged"));
  EXPECT_THAT(streams.at(1), testing::AllOf(HasSubstr("stream-1, card"), HasSubstr("A rank wrote nothing.")));
  EXPECT_EQ(streams.at(2), "stream-2, job, job/stream-3.xps");
}

TEST_F(MergedResults, LeaveNothingBehindIfAStreamCannotBeRead) {
  fs::create_directory(job_.result.StreamPath(9));
  EXPECT_THROW(Merge({card_, job_}, "below/merged"), Error);
  EXPECT_THAT(ListDirectory(scratch_.path()), ElementsAre(scratch_ / "card", scratch_ / "job"));
}

TEST_F(MergedResults, ReplaceAnEmptyDirectoryAndNothingElse) {
  scratch_.Write("file", "mine");
  scratch_.Write("full/file", "mine");
  fs::create_directory(scratch_ / "empty");
  fs::create_directory_symlink("empty", scratch_ / "link");
  const std::vector<fs::path> before = ListDirectory(scratch_.path());

  for (const char* taken : {"file", "full", "file/below"})
    EXPECT_THROW(Merge({card_, job_}, taken), Error) << taken;
  EXPECT_EQ(Merge({card_, job_}, "link").StreamPaths().size(), 4U);
  EXPECT_TRUE(fs::is_symlink(scratch_ / "link"));
  EXPECT_EQ(ListDirectory(scratch_.path()), before);
  EXPECT_EQ(ReadSmallFile(scratch_ / "file") + ReadSmallFile(scratch_ / "full/file"), "minemine");
}

}  // namespace
}  // namespace xprof
