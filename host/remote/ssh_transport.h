// The transport that needs no ssh command on the host.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "host/remote/ssh_settings.h"
#include "host/remote/transport.h"

namespace xprof {

// Unless ConnectTimeout says otherwise.
constexpr long kConnectTimeoutS = 8;

// Logs in with libssh, through any jump hosts, and starts kRemoteShell. `target` is the destination's name
// for messages, and `settings` are what OpenSSH has for it, if there is OpenSSH. It may throw the errors of
// ssh_errors.h.
std::unique_ptr<Transport> ConnectOverSsh(const std::string& target, const SshDestination& destination,
                                          const std::optional<SshSettings>& settings,
                                          LoginDialogue& dialogue);

}  // namespace xprof
