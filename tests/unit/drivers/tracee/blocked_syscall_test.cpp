#include "drivers/tracee/blocked_syscall.h"

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

TEST(BlockedSystemCall, OnlyWaitsThatTheKernelResumesAreSatOut) {
  const auto waiting_in = [](long number) {
    return ParseBlockedSystemCall(std::to_string(number) +
                                  " 0x3 0x0 0x1 0x12c 0x0 0x8 0x7ffc0000 0x401000\n");
  };
  EXPECT_EQ(waiting_in(SYS_epoll_pwait).call.arguments[3], 300U);
  EXPECT_TRUE(IsResumedExactly({}, waiting_in(SYS_futex)));
  EXPECT_TRUE(IsResumedExactly({}, ParseBlockedSystemCall("-1 0x7ffc0000 0x401000\n")));
  for (const long number : {SYS_epoll_pwait, SYS_rt_sigtimedwait, SYS_recvfrom, SYS_write, SYS_execve})
    EXPECT_FALSE(IsResumedExactly({}, waiting_in(number))) << number;
  EXPECT_EQ(ParseBlockedSystemCall("running\n").state, BlockedSystemCall::State::kRunning);
  EXPECT_EQ(ParseBlockedSystemCall("").state, BlockedSystemCall::State::kUnknown);
}

TEST(BlockedSystemCall, AReadIsSatOutOnAPipeButNotOnASocket) {
  const TaskId self{static_cast<uint32_t>(getpid()), static_cast<uint32_t>(getpid())};
  const auto reading = [](const UniqueFd& fd) {
    return BlockedSystemCall{BlockedSystemCall::State::kInSystemCall,
                             {SYS_read, {static_cast<uint64_t>(fd.get())}}};
  };
  const Pipe pipe;
  const UniqueFd unconnected(socket(AF_UNIX, SOCK_STREAM, /*protocol=*/0));
  EXPECT_TRUE(IsResumedExactly(self, reading(pipe.read_end)));
  EXPECT_FALSE(IsResumedExactly(self, reading(unconnected)));
}

}  // namespace
}  // namespace xprof
