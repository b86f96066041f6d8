#include "host/remote/ssh_pump.h"

#include <libssh/callbacks.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "host/base/handle.h"
#include "host/remote/agent_death.h"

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

std::string SshPump::ErrorOutput() const {
  const std::lock_guard lock(mutex_);
  return error_output_;
}

std::optional<int> SshPump::exit_status() const {
  const std::lock_guard lock(mutex_);
  return exit_status_;
}

void SshPump::SetExitStatus(std::optional<int> status) {
  const std::lock_guard lock(mutex_);
  exit_status_ = status;
}

void SshPump::Run() {
  ssh_channel_callbacks_struct callbacks{.size = sizeof callbacks, .userdata = this};
  callbacks.channel_exit_status_function = [](ssh_session, ssh_channel, int status, void* pump) {
    static_cast<SshPump*>(pump)->SetExitStatus(status);
  };
  callbacks.channel_exit_signal_function = [](ssh_session, ssh_channel, const char* signal, int, const char*,
                                              const char*, void* pump) {
    static_cast<SshPump*>(pump)->SetExitStatus(StatusOfSignal(signal));
  };
  ssh_set_channel_callbacks(channel_, &callbacks);
  ssh_set_blocking(ssh_channel_get_session(channel_), /*blocking=*/0);

  MoveUntilEnd();
  AwaitExitStatus();
  ReadErrorOutput();
  ssh_remove_channel_callbacks(channel_, &callbacks);
  shutdown(sockets_.theirs.get(), SHUT_RDWR);
}

// The status may come just after the end of the output, when reading from the channel fetches no more
// packets.
void SshPump::AwaitExitStatus() {
  constexpr int kTickMs = 10;
  const uint64_t deadline_ns = NowNs() + kSecond;
  ssh_session session = ssh_channel_get_session(channel_);
  const Handle<ssh_event_struct, ssh_event_free> event(ssh_event_new());
  if (ssh_event_add_session(event.get(), session) != SSH_OK) return;
  while (!is_stopping_ && !exit_status() && ssh_channel_is_closed(channel_) == 0 && NowNs() < deadline_ns) {
    if (ssh_event_dopoll(event.get(), kTickMs) == SSH_ERROR) break;
  }
  ssh_event_remove_session(event.get(), session);
}

void SshPump::MoveUntilEnd() {
  while (!is_stopping_) {
    // Any call of libssh may move packets from the network into its buffers, where poll does not see them. So
    // the order matters: an earlier step must not be left waiting for what a later step has fetched. Only the
    // error output can wait.
    const Step errors = ReadErrorOutput();
    const Step inward = MoveFromTarget();
    const Step outward = MoveToTarget();
    const Step step = std::max({errors, inward, outward});
    if (step == Step::kEnded) break;
    if (step == Step::kIdle) Wait();
  }
}

SshPump::Step SshPump::ReadErrorOutput() {
  char block[kBlockBytes];
  const int size = ssh_channel_read_nonblocking(channel_, block, sizeof block, /*is_stderr=*/1);
  if (size <= 0) return Step::kIdle;
  const std::lock_guard lock(mutex_);
  if (error_output_.size() < kBlockBytes) error_output_.append(block, static_cast<size_t>(size));
  return Step::kMoved;
}

SshPump::Step SshPump::MoveFromTarget() {
  if (from_target_.empty()) {
    char block[kBlockBytes];
    const int size = ssh_channel_read_nonblocking(channel_, block, sizeof block, /*is_stderr=*/0);
    if (size < 0) return Step::kEnded;
    if (size == 0) return ssh_channel_is_closed(channel_) != 0 ? Step::kEnded : Step::kIdle;
    from_target_.assign(block, static_cast<size_t>(size));
  }

  const ssize_t sent =
      send(sockets_.theirs.get(), from_target_.data(), from_target_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN || errno == EINTR ? Step::kIdle : Step::kEnded;
  from_target_.erase(0, static_cast<size_t>(sent));
  return Step::kMoved;
}

SshPump::Step SshPump::MoveToTarget() {
  if (to_target_.empty() && !has_sent_end_) {
    char block[kBlockBytes];
    const ssize_t size = recv(sockets_.theirs.get(), block, sizeof block, MSG_DONTWAIT);
    if (size < 0) return Step::kIdle;
    to_target_.assign(block, static_cast<size_t>(size));
    if (size == 0) {
      has_sent_end_ = true;
      ssh_channel_send_eof(channel_);
      return Step::kMoved;
    }
  }

  const auto size =
      static_cast<uint32_t>(std::min<size_t>(to_target_.size(), ssh_channel_window_size(channel_)));
  if (size == 0) return Step::kIdle;
  const int written = ssh_channel_write(channel_, to_target_.data(), size);
  // After a failed write there may still be something to read.
  to_target_.erase(0, written < 0 ? to_target_.size() : static_cast<size_t>(written));
  return written == 0 ? Step::kIdle : Step::kMoved;
}

void SshPump::Wait() const {
  constexpr int kMaxWaitMs = 200;
  ssh_session session = ssh_channel_get_session(channel_);
  pollfd network{.fd = ssh_get_fd(session), .events = POLLIN};
  if ((ssh_get_poll_flags(session) & SSH_WRITE_PENDING) != 0) network.events |= POLLOUT;

  pollfd local{.fd = sockets_.theirs.get()};
  if (to_target_.empty() && !has_sent_end_) local.events |= POLLIN;
  if (!from_target_.empty()) local.events |= POLLOUT;
  if (local.events == 0) local.fd = -1;  // Or its hang-up would end every wait at once.

  pollfd awaited[] = {network, local, {.fd = stop_.read_end.get(), .events = POLLIN}};
  poll(awaited, std::size(awaited), kMaxWaitMs);
}

}  // namespace xprof
