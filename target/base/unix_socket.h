// One message each way over a local socket, with a descriptor beside it if need be.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>

#include "target/base/posix.h"

namespace xprof {

// The names are abstract, so no file is left behind.
struct LocalAddress {
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address;
  socklen_t size;
};
LocalAddress AbstractAddress(const char* name, size_t name_size);

// Both return an invalid descriptor on failure.
UniqueFd ListenLocally(const std::string& name);
UniqueFd ConnectLocally(const std::string& name);

// The process at the other end. Its uid is -1 when there is none.
ucred PeerOf(int socket);
// Whether the peer runs as our own user, which must be asked because any user can reach an abstract socket.
// Also makes reads from the socket give up after `patience_s`.
bool AdmitOwnUser(int socket, int patience_s);

// Sends the bytes, and ends the sender's half of the connection to show that they are whole.
bool SendWhole(int socket, const std::string& bytes, int attached_fd = -1);
// All that the peer sends until it ends its half. Empty if that fails, or is more than 64 MiB.
std::string ReceiveWhole(int socket);
// One call of recvmsg. `attached` may be null.
ssize_t ReceiveSome(int socket, char* data, size_t size, UniqueFd* attached);

}  // namespace xprof
