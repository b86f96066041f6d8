#include "host/collect/stdio_bridge.h"

#include <poll.h>

#include <cerrno>

#include "host/base/console.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

// A background job that reads its terminal is stopped.
bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

StdioBridge::StdioBridge(Link& link, bool sends_input) : link_(link) {
  if (!sends_input) stop_.write_end.Reset();
  try {
    input_ = std::thread([this] { SendInput(); });
    outputs_[0] = std::thread([this] { ReceiveOutput(Channel::kStdout, STDOUT_FILENO); });
    outputs_[1] = std::thread([this] { ReceiveOutput(Channel::kStderr, STDERR_FILENO); });
  } catch (...) {
    link_.Close();
    JoinThreads();
    throw;
  }
}

StdioBridge::~StdioBridge() {
  if (std::uncaught_exceptions() > 0) link_.Close();
  JoinThreads();
}

void StdioBridge::JoinThreads() {
  stop_.write_end.Reset();
  for (std::thread& output : outputs_) {
    if (output.joinable()) output.join();
  }
  link_.Close();
  if (input_.joinable()) input_.join();
}

void StdioBridge::SendInput() {
  constexpr int kTickMs = 200;
  for (;;) {
    pollfd awaited[] = {{stop_.read_end.get(), POLLIN, 0}, {IsInBackground() ? -1 : STDIN_FILENO, POLLIN, 0}};
    if (poll(awaited, std::size(awaited), kTickMs) <= 0) continue;
    if (awaited[0].revents != 0) return;
    if (IsInBackground()) continue;
    char block[Link::kBulkFrameBytes];
    const ssize_t size = ReadSome(STDIN_FILENO, block, sizeof block);
    if (size <= 0 || !link_.SendPaced(Channel::kStdin, std::string(block, static_cast<size_t>(size)))) break;
  }
  link_.Send(Channel::kStdin, "");
}

void StdioBridge::ReceiveOutput(Channel channel, int fd) {
  bool is_writable = true;
  for (std::string bytes; link_.Receive(channel, bytes) && !bytes.empty();) {
    if (!is_writable || WriteAll(fd, bytes)) continue;
    is_writable = false;
    if (errno != EPIPE) Warn("Cannot write the app's output: " + ErrnoText(errno));
    link_.SendControl(CloseOutputRequest{channel == Channel::kStderr});
  }
}

}  // namespace xprof
