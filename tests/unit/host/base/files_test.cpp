#include "host/base/files.h"

#include <gtest/gtest.h>

#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

TEST(AtomicFiles, NothingIsLeftWithoutACommit) {
  const ScratchDirectory scratch;
  AtomicFile(scratch / "file").Write("new");
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST(TemporaryDirectories, TheFirstUsableParentIsTaken) {
  const ScratchDirectory scratch;
  const TemporaryDirectory directory({"", scratch / "missing", scratch.path(), "/tmp"});
  EXPECT_EQ(directory.path().parent_path(), scratch.path());
}

TEST(TemporaryDirectories, RemovalTakesAllLevelsAndFollowsNoLink) {
  const ScratchDirectory outside;
  const fs::path kept = outside.Write("kept", "text");
  fs::path removed;
  {
    const ScratchDirectory scratch;
    removed = scratch.path();
    scratch.Write("a/b/c", "text");
    fs::create_directory_symlink(outside.path(), scratch / "link");
  }
  EXPECT_FALSE(fs::exists(removed));
  EXPECT_TRUE(fs::exists(kept));
}

}  // namespace
}  // namespace xprof
