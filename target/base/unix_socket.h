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
// Any user can reach an abstract socket. For one of our own, also bounds how long a read waits.
bool AdmitOwnUser(int socket, int patience_s);

// Ends the sender's half of the connection.
bool SendWhole(int socket, const std::string& bytes, int attached_fd = -1);
std::string ReceiveWhole(int socket);
// One call of recvmsg. `attached` may be null.
ssize_t ReceiveSome(int socket, char* data, size_t size, UniqueFd* attached);

}  // namespace xprof
