// The transport that needs no ssh command on the host.
#pragma once

#include <memory>
#include <string>

#include "host/remote/transport.h"

namespace xprof {

// Logs in with libssh, through any jump hosts, and starts kRemoteShell. An empty `config` means the usual
// files.
std::unique_ptr<Transport> ConnectOverSsh(const std::string& target, const std::string& config,
                                          LoginDialogue& dialogue);

}  // namespace xprof
