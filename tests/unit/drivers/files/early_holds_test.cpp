#include "drivers/files/early_holds.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "drivers/files/live_process.h"
#include "drivers/tracee/tracee_access.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The files are in the working directory, whose disk may be held.
class EarlyHoldsTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Mapping WriteAndMap() {
    std::ofstream(path_) << "first";
    struct stat status {};
    EXPECT_EQ(stat(path_.c_str(), &status), 0);
    return {.start = 0x1000, .end = 0x2000, .inode = status.st_ino, .path = path_};
  }

  // Starts the program in `file`, which has no name, and ends it after the hold.
  void ExpectNamelessProgramIsFound(UniqueFd file) {
    const std::string path = "/proc/self/fd/" + std::to_string(file.get());
    struct stat status {};
    ASSERT_EQ(fstat(file.get(), &status), 0);
    Mapping mapping{.start = 0x1000, .end = 0x2000, .inode = status.st_ino, .path = ReadLinkTarget(path)};

    const std::vector<std::string> words = {"sleep", "60"};
    pid_t pid = 0;
    ASSERT_EQ(posix_spawn(&pid, path.c_str(), nullptr, nullptr, ExecArray(words).data(), environ), 0);
    file.Reset();
    AwaitExec(pid, status.st_ino);
    const TaskId task = TaskOfTid(pid);
    const uint64_t mapped_ns = NowNs();
    holds_.Hold(mapped_ns, task, mapping);
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, /*options=*/0);

    const UniqueFd held = holds_.Take(mapped_ns, mapping);
    ASSERT_EQ(FindOrigin(mapped_ns, task, mapping, origin_), FileLoss::kNone);
    EXPECT_EQ(origin_.Open().file->size(), std::filesystem::file_size(kSleep));
  }

  // posix_spawn returns a moment before /proc shows the new program.
  static void AwaitExec(pid_t pid, ino_t inode) {
    struct stat status {};
    while (stat(ProcPath(pid, "exe").c_str(), &status) == 0 && status.st_ino != inode) sched_yield();
  }

  static constexpr const char* kSleep = "/bin/sleep";
  // No such process exists, as if it had ended.
  static constexpr TaskId kEndedTask{INT32_MAX, INT32_MAX};

  const std::string path_ = std::filesystem::current_path() / ("early-" + std::to_string(getpid()));
  EarlyHolds holds_;
  FileOrigin origin_;
};

TEST_F(EarlyHoldsTest, AFileThatIsDeletedBeforeTheRecorderGetsToItIsFound) {
  Mapping mapping = WriteAndMap();
  const uint64_t mapped_ns = NowNs();
  holds_.Hold(mapped_ns, kEndedTask, mapping);
  std::filesystem::remove(path_);
  EXPECT_EQ(FindOrigin(mapped_ns, kEndedTask, mapping, origin_), FileLoss::kGone);

  const UniqueFd held = holds_.Take(mapped_ns, mapping);
  ASSERT_EQ(FindOrigin(mapped_ns, kEndedTask, mapping, origin_), FileLoss::kNone);
  EXPECT_EQ(origin_.Open().file->size(), 5U);
}

TEST_F(EarlyHoldsTest, AProgramThatWasDeletedBeforeItsStartIsFoundAfterItsEnd) {
  std::filesystem::copy_file(kSleep, path_);
  UniqueFd file(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  std::filesystem::remove(path_);
  ExpectNamelessProgramIsFound(std::move(file));
}

TEST_F(EarlyHoldsTest, AProgramInAMemfdIsFoundAfterItsEnd) {
  UniqueFd file(memfd_create("program", MFD_CLOEXEC));
  std::ofstream("/proc/self/fd/" + std::to_string(file.get())) << std::ifstream(kSleep).rdbuf();
  ExpectNamelessProgramIsFound(std::move(file));
}

TEST_F(EarlyHoldsTest, AFileThatIsOverwrittenMeanwhileIsNotTaken) {
  Mapping mapping = WriteAndMap();
  const uint64_t mapped_ns = NowNs();
  holds_.Hold(mapped_ns, kEndedTask, mapping);
  std::ofstream(path_) << "second";
  std::filesystem::last_write_time(path_, std::filesystem::file_time_type::clock::now());
  std::filesystem::remove(path_);

  const UniqueFd held = holds_.Take(mapped_ns, mapping);
  EXPECT_TRUE(held);
  EXPECT_EQ(FindOrigin(mapped_ns, kEndedTask, mapping, origin_), FileLoss::kGone);
}

TEST_F(EarlyHoldsTest, AFileThatIsNewerThanTheMappingIsNotHeld) {
  const uint64_t mapped_ns = NowNs() - kSecond;
  Mapping mapping = WriteAndMap();
  holds_.Hold(mapped_ns, kEndedTask, mapping);
  EXPECT_FALSE(holds_.Take(mapped_ns, mapping));
}

TEST_F(EarlyHoldsTest, TheirNumberIsBounded) {
  Mapping mapping = WriteAndMap();
  const uint64_t first_ns = NowNs();
  for (uint64_t index = 0; index <= EarlyHolds::kMostFiles; ++index)
    holds_.Hold(first_ns + index, kEndedTask, mapping);
  EXPECT_TRUE(holds_.Take(first_ns + EarlyHolds::kMostFiles - 1, mapping));
  EXPECT_FALSE(holds_.Take(first_ns + EarlyHolds::kMostFiles, mapping));
}

}  // namespace
}  // namespace xprof
