#include "drivers/waits/blocked_stacks.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

// A blocked thread of this process, as /proc would show it.
class LookAtBlockedThread : public testing::Test {
 protected:
  static constexpr uint32_t kTid = 1;

  // Calls `after_read` with the name of each file that the look has read.
  bool Look(const std::function<void(const std::string&)>& after_read = [](const std::string&) {}) {
    const auto read_file = [&](const std::string& name) {
      std::string text = files_[name];
      after_read(name);
      return text;
    };
    const auto pid = static_cast<uint32_t>(getpid());
    StackCopy copy;
    if (!CopyStackOfNewWait({pid, pid}, read_file, copied_schedstat_, copy)) return false;

    copies_.Add(kTid, std::move(copy));
    return true;
  }

  bool HasStackOfWaitSince(uint64_t start_ns) {
    StackCopy copy;
    return copies_.Take(kTid, start_ns, NowNs(), copy) && copy.bytes.starts_with(stack_);
  }

  // Later than all times before it, however coarse the clock is.
  static uint64_t NewTimeNs() {
    const uint64_t before_ns = NowNs();
    uint64_t now_ns = before_ns;
    while (now_ns == before_ns) now_ns = NowNs();
    return now_ns;
  }

  std::string stack_ = "the frames of the wait";
  std::map<std::string, std::string> files_ = {
      {"schedstat", "5000 70 3\n"}, {"syscall", fmt::format("-1 {} 0x4010\n", fmt::ptr(stack_.data()))}};
  std::string copied_schedstat_;
  StackCopies copies_;
};

TEST_F(LookAtBlockedThread, EachWaitIsCopiedOnce) {
  EXPECT_TRUE(Look());
  EXPECT_FALSE(Look());
  files_["schedstat"] = "6000 70 4\n";
  EXPECT_TRUE(Look());
}

TEST_F(LookAtBlockedThread, AWaitThatBeginsDuringTheLookHasItsStack) {
  uint64_t start_ns = 0;
  Look([&](const std::string&) {
    if (start_ns == 0) start_ns = NewTimeNs();
  });
  Look();
  EXPECT_TRUE(HasStackOfWaitSince(start_ns));
}

TEST_F(LookAtBlockedThread, TheRegistersOfOneWaitDoNotServeTheNext) {
  uint64_t next_start_ns = 0;
  Look([&](const std::string& name) {
    if (name != "syscall") return;
    files_["schedstat"] = "6000 70 4\n";
    next_start_ns = NewTimeNs();
  });
  EXPECT_FALSE(HasStackOfWaitSince(next_start_ns));
  Look();
  EXPECT_TRUE(HasStackOfWaitSince(next_start_ns));
}

TEST_F(LookAtBlockedThread, WithoutSchedulerCountsEveryLookCopiesAndProvesNothingOfTheNextWait) {
  for (const char* schedstat : {"", "0 0 0\n"}) {
    files_["schedstat"] = schedstat;
    uint64_t next_start_ns = 0;
    Look([&](const std::string& name) {
      if (name == "syscall") next_start_ns = NewTimeNs();
    });
    EXPECT_FALSE(HasStackOfWaitSince(next_start_ns));
    Look();
    EXPECT_TRUE(HasStackOfWaitSince(next_start_ns));
  }
}

}  // namespace
}  // namespace xprof
