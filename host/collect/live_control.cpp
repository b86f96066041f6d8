#include "host/collect/live_control.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "target/base/unix_socket.h"

namespace xprof {
namespace {

constexpr int kPatienceS = 5;

// Named after the file itself, so that any path to the result finds it.
std::string SocketName(const fs::path& stream) {
  struct stat status {};
  stat(stream.c_str(), &status);
  return fmt::format("xprof-control-{}-{}", status.st_dev, status.st_ino);
}

// Any user can reach such a socket, or take its name.
bool TrustPeer(const UniqueFd& socket) { return AdmitOwnUser(socket.get(), 2 * kPatienceS); }

}  // namespace

LiveControl::LiveControl(const fs::path& stream, Link& link)
    : link_(link), listener_(ListenLocally(SocketName(stream))), thread_([this] { Serve(); }) {}

LiveControl::~LiveControl() {
  stop_.write_end.Reset();
  thread_.join();
}

void LiveControl::Open() {
  const std::lock_guard lock(mutex_);
  is_open_ = true;
  changed_.notify_all();
}

void LiveControl::SetPaused(bool is_paused) {
  const std::lock_guard lock(mutex_);
  is_paused_ = is_paused;
  changed_.notify_all();
}

void LiveControl::Serve() {
  for (;;) {
    pollfd awaited[] = {{stop_.read_end.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    if (poll(awaited, std::size(awaited), -1) <= 0) continue;
    if (awaited[0].revents != 0) return;
    const UniqueFd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ControlRequest request;
    if (TrustPeer(connection) && DecodeRecord(ReceiveWhole(connection.get()), request))
      SendWhole(connection.get(), Carry(request.control));
  }
}

std::string LiveControl::Carry(Control control) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::seconds(kPatienceS), [&] { return is_open_; });
  if (control != Control::kNone) {
    link_.SendControl(ControlRequest{control});
    changed_.wait_for(lock, std::chrono::seconds(kPatienceS),
                      [&] { return is_paused_ == (control != Control::kResume); });
  }
  if (!is_paused_) return "running";
  return control == Control::kStop ? "stopped" : "paused";
}

std::optional<std::string> SendToCollection(const fs::path& stream, Control control) {
  const UniqueFd connection = ConnectLocally(SocketName(stream));
  if (!TrustPeer(connection) || !SendWhole(connection.get(), EncodeRecord(ControlRequest{control})))
    return std::nullopt;
  const std::string state = ReceiveWhole(connection.get());
  return state.empty() ? std::nullopt : std::optional(state);
}

}  // namespace xprof
