#include "host/collect/stdio_bridge.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <exception>
#include <string>

#include "host/base/console.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

// A background job must not read its terminal, or the kernel stops it.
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
  // Nothing tells a job that it has come to the foreground, so this looks from time to time.
  constexpr int kTickMs = 200;
  constexpr int kNotPolled = -1;

  for (;;) {
    pollfd awaited[] = {{.fd = stop_.read_end.get(), .events = POLLIN},
                        {.fd = IsInBackground() ? kNotPolled : STDIN_FILENO, .events = POLLIN}};
    if (poll(awaited, std::size(awaited), kTickMs) <= 0) continue;
    const bool is_stopping = awaited[0].revents != 0;
    if (is_stopping) return;
    if (IsInBackground()) continue;

    char block[Link::kBulkFrameBytes];
    const ssize_t size = ReadSome(STDIN_FILENO, block, sizeof block);
    if (size <= 0) break;
    if (!link_.SendPaced(Channel::kStdin, std::string(block, static_cast<size_t>(size)))) break;
  }
  link_.Send(Channel::kStdin, "");  // An empty frame is the end of the input.
}

// After a failed write the rest is received and dropped, so that the app is not held up.
void StdioBridge::ReceiveOutput(Channel channel, int fd) {
  bool is_writable = true;
  std::string bytes;
  while (link_.Receive(channel, bytes) && !bytes.empty()) {
    if (!is_writable) continue;
    if (WriteAll(fd, bytes)) continue;

    is_writable = false;
    if (errno != EPIPE) Warn("Cannot write the app's output: " + ErrnoText(errno));
    link_.SendControl(CloseOutputRequest{.is_stderr = channel == Channel::kStderr});
  }
}

}  // namespace xprof
