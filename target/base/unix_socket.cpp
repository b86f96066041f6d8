#include "target/base/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>

namespace xprof {
namespace {

template <typename Use>
UniqueFd OpenNamed(const std::string& name, Use use) {
  const LocalAddress local = AbstractAddress(name.data(), name.size());
  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  while (fd && use(fd.get(), local.get(), local.size) != 0) {
    if (errno != EINTR) fd.Reset();
  }
  return fd;
}

struct Envelope {
  Envelope(const char* data, size_t size) : part{const_cast<char*>(data), size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
  }
  void MakeRoomForDescriptor() {
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }

  iovec part;
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{};
};

}  // namespace

LocalAddress AbstractAddress(const char* name, size_t name_size) {
  LocalAddress local{};
  local.address.sun_family = AF_UNIX;
  const size_t size = std::min(name_size, sizeof local.address.sun_path - 1);
  std::memcpy(local.address.sun_path + 1, name, size);  // The zero before it makes it abstract.
  local.size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size);
  return local;
}

UniqueFd ListenLocally(const std::string& name) {
  return OpenNamed(name, [](int fd, const sockaddr* address, socklen_t size) {
    return bind(fd, address, size) | listen(fd, SOMAXCONN);
  });
}

UniqueFd ConnectLocally(const std::string& name) { return OpenNamed(name, connect); }

ucred PeerOf(int socket) {
  ucred peer{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

bool AdmitOwnUser(int socket, int patience_s) {
  const timeval patience{patience_s, 0};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  return PeerOf(socket).uid == geteuid();
}

bool SendWhole(int socket, const std::string& bytes, int attached_fd) {
  for (size_t sent = 0; sent < bytes.size();) {
    Envelope envelope(bytes.data() + sent, bytes.size() - sent);
    if (sent == 0 && attached_fd >= 0) {
      envelope.MakeRoomForDescriptor();
      cmsghdr* control = CMSG_FIRSTHDR(&envelope.header);
      control->cmsg_level = SOL_SOCKET;
      control->cmsg_type = SCM_RIGHTS;
      control->cmsg_len = CMSG_LEN(sizeof attached_fd);
      std::memcpy(CMSG_DATA(control), &attached_fd, sizeof attached_fd);
    }
    const ssize_t count = sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) sent += static_cast<size_t>(count);
  }
  return shutdown(socket, SHUT_WR) == 0;
}

std::string ReceiveWhole(int socket) {
  constexpr size_t kMaxBytes = size_t{64} << 20;
  std::string bytes;
  while (bytes.size() < kMaxBytes) {
    char block[4096];
    const ssize_t count = ReceiveSome(socket, block, sizeof block, nullptr);
    if (count == 0) return bytes;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) break;
    bytes.append(block, static_cast<size_t>(count));
  }
  return {};
}

ssize_t ReceiveSome(int socket, char* data, size_t size, UniqueFd* attached) {
  Envelope envelope(data, size);
  if (attached != nullptr) envelope.MakeRoomForDescriptor();
  const ssize_t count = recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
  const cmsghdr* control = count > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr;
  if (attached != nullptr && control != nullptr) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(control), sizeof fd);
    attached->Reset(fd);
  }
  return count;
}

}  // namespace xprof
