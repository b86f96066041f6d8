// One message each way over a local socket, with a descriptor beside it if need be.
#pragma once

#include <string>

#include "target/protocol/posix.h"

namespace xprof {

// The names are abstract, so no file is left behind. Both return an invalid descriptor on failure.
UniqueFd ListenLocally(const std::string& name);
UniqueFd ConnectLocally(const std::string& name);

// Ends the sender's half of the connection.
bool SendWhole(int socket, const std::string& bytes, int attached_fd = -1);
std::string ReceiveWhole(int socket, UniqueFd* attached = nullptr);

}  // namespace xprof
