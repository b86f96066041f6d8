// Gets a shell on a target: through libssh, or else through the user's own client.
#pragma once

#include <memory>

#include "host/remote/agent.h"
#include "host/remote/remote_shell.h"
#include "host/remote/transport.h"

namespace xprof {

struct Login {
  std::unique_ptr<Transport> transport;
  RemoteShell shell;  // It uses the transport.
};

Login LogIn(const TargetOptions& target);

}  // namespace xprof
