#include "host/symbols/source_files.h"

#include <gtest/gtest.h>

#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

class SourceSearch : public testing::Test {
 protected:
  SourceFile Load(const std::string& path, std::optional<time_t> build_time = std::nullopt) const {
    SourceFile file{.path = path};
    LoadSource(file, {scratch_ / "search"}, build_time);
    return file;
  }

  const ScratchDirectory scratch_;
};

TEST_F(SourceSearch, TheLongestTailOfThePathWins) {
  scratch_.Write("search/util.c", "short");
  scratch_.Write("search/net/util.c", "long");
  EXPECT_EQ(Load("/gone/src/net/util.c").text, "long");
  EXPECT_EQ(Load("/gone/src/disk/util.c").text, "short");
}

TEST_F(SourceSearch, AFileThatIsStillInItsPlaceComesFirst) {
  scratch_.Write("search/main.F90", "copy");
  EXPECT_EQ(Load(scratch_.Write("main.F90", "original")).text, "original");
}

TEST_F(SourceSearch, OnlyWhatLooksLikeSourceIsRead) {
  EXPECT_EQ(Load(scratch_.Write("notes.txt", "private")).text, "");
  EXPECT_EQ(Load(scratch_.Write("notes", "private")).text, "");
  EXPECT_EQ(Load(scratch_.Write("include/vector", "header")).text, "header");
}

TEST_F(SourceSearch, AFileThatChangedAfterTheBuildIsMarked) {
  constexpr time_t kHourS = 3600;
  const fs::path path = scratch_.Write("main.c", "text");
  EXPECT_TRUE(Load(path, time(nullptr) - kHourS).is_newer_than_binary);
  EXPECT_FALSE(Load(path, time(nullptr) + kHourS).is_newer_than_binary);
  EXPECT_FALSE(Load(path).is_newer_than_binary);
}

}  // namespace
}  // namespace xprof
