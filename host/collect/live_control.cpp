#include "host/collect/live_control.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <chrono>

#include "target/base/unix_socket.h"

namespace xprof {
namespace {

// How long a command waits for the run to begin, and again for the agent to comply.
constexpr std::chrono::seconds kCommandPatience(5);

// Named after the file's inode, so that any path to the result finds it.
std::string ControlSocketName(const fs::path& stream) {
  struct stat status {};
  stat(stream.c_str(), &status);
  return fmt::format("xprof-control-{}-{}", status.st_dev, status.st_ino);
}

// Both ends check, since any user can reach such a socket, or take its name.
bool IsPeerOwnUser(const UniqueFd& socket) {
  return AdmitOwnUser(socket.get(), static_cast<int>(2 * kCommandPatience.count()));
}

}  // namespace

LiveControl::LiveControl(const fs::path& stream, Link& link)
    : link_(link), listener_(ListenLocally(ControlSocketName(stream))), thread_([this] { Serve(); }) {}

LiveControl::~LiveControl() {
  stop_.write_end.Reset();
  thread_.join();
}

void LiveControl::OnRunRequested() {
  const std::lock_guard lock(mutex_);
  is_run_requested_ = true;
  changed_.notify_all();
}

void LiveControl::OnPauseRecord(const PauseRecord& record) {
  const std::lock_guard lock(mutex_);
  is_paused_ = record.is_paused;
  changed_.notify_all();
}

void LiveControl::Serve() {
  for (;;) {
    pollfd awaited[] = {{.fd = stop_.read_end.get(), .events = POLLIN},
                        {.fd = listener_.get(), .events = POLLIN}};
    if (poll(awaited, std::size(awaited), /*timeout=*/-1) <= 0) continue;
    const bool is_stopping = awaited[0].revents != 0;
    if (is_stopping) return;
    ServeConnection();
  }
}

void LiveControl::ServeConnection() {
  const UniqueFd connection(accept4(listener_.get(), /*addr=*/nullptr, /*addr_len=*/nullptr, SOCK_CLOEXEC));
  if (!IsPeerOwnUser(connection)) return;

  ControlRequest request;
  if (!DecodeRecord(ReceiveWhole(connection.get()), request)) return;
  SendWhole(connection.get(), ForwardToAgent(request.control));
}

std::string LiveControl::ForwardToAgent(Control control) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kCommandPatience, [&] { return is_run_requested_; });

  const bool only_asks_for_state = control == Control::kNone;
  if (!only_asks_for_state) {
    link_.SendControl(ControlRequest{control});
    const bool should_be_paused = control != Control::kResume;  // A stop begins with a pause too.
    changed_.wait_for(lock, kCommandPatience, [&] { return is_paused_ == should_be_paused; });
  }

  if (!is_paused_) return "running";
  return control == Control::kStop ? "stopped" : "paused";
}

std::optional<std::string> SendToCollection(const fs::path& stream, Control control) {
  const UniqueFd connection = ConnectLocally(ControlSocketName(stream));
  if (!IsPeerOwnUser(connection)) return std::nullopt;
  if (!SendWhole(connection.get(), EncodeRecord(ControlRequest{control}))) return std::nullopt;

  std::string state = ReceiveWhole(connection.get());
  if (state.empty()) return std::nullopt;
  return state;
}

}  // namespace xprof
