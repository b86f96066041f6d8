#include "host/remote/ssh_pump.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace xprof {
namespace {

constexpr uint32_t kBlockBytes = 64 << 10;

}  // namespace

SshPump::SshPump(ssh_channel channel) : channel_(channel), thread_([this] { Run(); }) {}

SshPump::~SshPump() {
  is_stopping_ = true;
  stop_.write_end.Reset();
  thread_.join();
}

std::string SshPump::Complaints() const {
  const std::lock_guard lock(complaints_mutex_);
  return complaints_;
}

void SshPump::Run() {
  ssh_set_blocking(ssh_channel_get_session(channel_), 0);
  while (!is_stopping_) {
    // Any libssh call may take packets in, so the order matters: what a later step fetches, no earlier one
    // may be waiting for. Only complaints can wait.
    const Step step = std::max({TakeComplaints(), MoveDown(), MoveUp()});
    if (step == Step::kEnded) break;
    if (step == Step::kIdle) Wait();
  }
  TakeComplaints();
  shutdown(sockets_.theirs.get(), SHUT_RDWR);
}

SshPump::Step SshPump::TakeComplaints() {
  char block[kBlockBytes];
  const int size = ssh_channel_read_nonblocking(channel_, block, sizeof block, 1);
  if (size <= 0) return Step::kIdle;
  const std::lock_guard lock(complaints_mutex_);
  if (complaints_.size() < kBlockBytes) complaints_.append(block, static_cast<size_t>(size));
  return Step::kMoved;
}

SshPump::Step SshPump::MoveDown() {
  if (down_.empty()) {
    char block[kBlockBytes];
    const int size = ssh_channel_read_nonblocking(channel_, block, sizeof block, 0);
    if (size <= 0) return size < 0 || ssh_channel_is_closed(channel_) != 0 ? Step::kEnded : Step::kIdle;
    down_.assign(block, static_cast<size_t>(size));
  }
  const ssize_t sent = send(sockets_.theirs.get(), down_.data(), down_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN || errno == EINTR ? Step::kIdle : Step::kEnded;
  down_.erase(0, static_cast<size_t>(sent));
  return Step::kMoved;
}

SshPump::Step SshPump::MoveUp() {
  if (up_.empty() && !has_sent_end_) {
    char block[kBlockBytes];
    const ssize_t size = recv(sockets_.theirs.get(), block, sizeof block, MSG_DONTWAIT);
    if (size < 0) return Step::kIdle;
    up_.assign(block, static_cast<size_t>(size));
    if (size == 0) {
      has_sent_end_ = true;
      ssh_channel_send_eof(channel_);
      return Step::kMoved;
    }
  }
  const auto size = static_cast<uint32_t>(std::min<size_t>(up_.size(), ssh_channel_window_size(channel_)));
  if (size == 0) return Step::kIdle;
  const int written = ssh_channel_write(channel_, up_.data(), size);
  // After a failed write there may still be something to read.
  up_.erase(0, written < 0 ? up_.size() : static_cast<size_t>(written));
  return written == 0 ? Step::kIdle : Step::kMoved;
}

void SshPump::Wait() const {
  constexpr int kMaxWaitMs = 200;
  ssh_session session = ssh_channel_get_session(channel_);
  const bool has_output = (ssh_get_poll_flags(session) & SSH_WRITE_PENDING) != 0;
  const auto local_events =
      static_cast<short>((up_.empty() && !has_sent_end_ ? POLLIN : 0) | (down_.empty() ? 0 : POLLOUT));
  pollfd awaited[] = {{ssh_get_fd(session), static_cast<short>(POLLIN | (has_output ? POLLOUT : 0)), 0},
                      {local_events != 0 ? sockets_.theirs.get() : -1, local_events, 0},
                      {stop_.read_end.get(), POLLIN, 0}};
  poll(awaited, std::size(awaited), kMaxWaitMs);
}

}  // namespace xprof
