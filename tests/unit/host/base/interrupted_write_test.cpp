// A process that a signal ends in the middle of a write leaves nothing behind, and the old file as it was.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "host/base/files.h"
#include "host/result/database.h"

namespace xprof {
namespace {

class InterruptedWrite : public testing::TestWithParam<int> {
 protected:
  InterruptedWrite() { std::ofstream(Path("old")) << "old text"; }

  fs::path Path(const char* name) const { return directory_.path() / name; }

  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(directory_.path())) {
      names.push_back(entry.path().filename());
    }
    return names;
  }

  // In the child of a death test, whose parent may ignore the signal.
  static void ExpectDefaultAction() { (void)signal(GetParam(), SIG_DFL); }

  // The child must not remove the directory that it shares with its parent, so no TemporaryDirectory will do.
  struct Directory {
    Directory() { EXPECT_NE(mkdtemp(name.data()), nullptr); }
    ~Directory() { fs::remove_all(name); }
    fs::path path() const { return name; }
    std::string name = "/tmp/xprof-test-XXXXXX";
  } directory_;
};

TEST_P(InterruptedWrite, OfAFile) {
  const auto write = [&] {
    ExpectDefaultAction();
    AtomicFile replacement(Path("old"));
    AtomicFile fresh(Path("new"));
    replacement.Write("half");
    fresh.Write("half");
    (void)raise(GetParam());
  };
  EXPECT_EXIT(write(), testing::KilledBySignal(GetParam()), "");
  EXPECT_THAT(Names(), testing::ElementsAre("old"));
  EXPECT_EQ(ReadSmallFile(Path("old")), "old text");
}

TEST_P(InterruptedWrite, OfADatabase) {
  const auto write = [&] {
    ExpectDefaultAction();
    Database database = Database::Create({directory_.path()});
    database.Execute("CREATE TABLE numbers(number INT); COMMIT");
    (void)raise(GetParam());
  };
  EXPECT_EXIT(write(), testing::KilledBySignal(GetParam()), "");
  EXPECT_THAT(Names(), testing::ElementsAre("old"));
}

class InterruptedNamedWrite : public InterruptedWrite {};

TEST_P(InterruptedNamedWrite, OfADirectoryFromAnotherThread) {
  const auto write = [&] {
    ExpectDefaultAction();
    const TemporaryDirectory scratch({directory_.path()});
    fs::create_directory(scratch.path() / "inner");
    std::ofstream(scratch.path() / "inner/file") << "text";
    fs::create_directory_symlink(directory_.path(), scratch.path() / "link");
    std::thread([] { (void)raise(GetParam()); }).join();
  };
  EXPECT_EXIT(write(), testing::KilledBySignal(GetParam()), "");
  EXPECT_THAT(Names(), testing::ElementsAre("old"));
}

TEST_P(InterruptedNamedWrite, AnIgnoredSignalStaysIgnored) {
  const auto write = [&] {
    (void)signal(GetParam(), SIG_IGN);
    const TemporaryDirectory scratch({directory_.path()});
    (void)raise(GetParam());
    _exit(fs::exists(scratch.path()) ? 0 : 1);
  };
  EXPECT_EXIT(write(), testing::ExitedWithCode(0), "");
}

INSTANTIATE_TEST_SUITE_P(Signals, InterruptedWrite, testing::Values(SIGTERM, SIGKILL));
INSTANTIATE_TEST_SUITE_P(Signals, InterruptedNamedWrite, testing::Values(SIGINT, SIGTERM, SIGHUP, SIGPIPE));

TEST(AtomicFile, ReplacesAFileOnlyWhenCommitted) {
  const TemporaryDirectory directory({"/tmp"});
  const fs::path path = directory.path() / "file";
  std::string committed;
  for (const char* text : {"first", "second"}) {
    AtomicFile file(path);
    file.Write(text);
    EXPECT_EQ(ReadSmallFile(path), committed);
    file.Commit();
    committed = text;
    EXPECT_EQ(ReadSmallFile(path), committed);
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(directory.path()), {}), 1);
}

}  // namespace
}  // namespace xprof
