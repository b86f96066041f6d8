#include "target/base/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>

namespace xprof {
namespace {

UniqueFd NewStreamSocket() { return UniqueFd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

// The arguments of sendmsg and recvmsg. It points into itself, so it must not be copied.
struct Envelope {
  Envelope(const char* data, size_t size) : part{const_cast<char*>(data), size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
  }
  void MakeRoomForDescriptor() {
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }
  void AttachDescriptor(int fd) {
    MakeRoomForDescriptor();
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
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
  const LocalAddress local = AbstractAddress(name.data(), name.size());
  UniqueFd listener = NewStreamSocket();
  if (!listener) return {};
  if (bind(listener.get(), local.get(), local.size) != 0) return {};
  if (listen(listener.get(), SOMAXCONN) != 0) return {};
  return listener;
}

UniqueFd ConnectLocally(const std::string& name) {
  const LocalAddress local = AbstractAddress(name.data(), name.size());
  UniqueFd connection = NewStreamSocket();
  if (!connection) return {};
  while (connect(connection.get(), local.get(), local.size) != 0) {
    if (errno != EINTR) return {};
  }
  return connection;
}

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
  size_t sent = 0;
  while (sent < bytes.size()) {
    Envelope envelope(bytes.data() + sent, bytes.size() - sent);
    if (sent == 0 && attached_fd >= 0) envelope.AttachDescriptor(attached_fd);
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
    const ssize_t count = ReceiveSome(socket, block, sizeof block, /*attached=*/nullptr);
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
  if (count <= 0 || attached == nullptr) return count;

  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  if (rights != nullptr) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    attached->Reset(fd);
  }
  return count;
}

}  // namespace xprof
