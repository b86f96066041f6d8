// Proves us to the server.
#pragma once

#include <libssh/libssh.h>

#include <string>

#include "host/remote/prompt.h"
#include "host/remote/server_offer.h"
#include "host/remote/ssh_settings.h"

namespace xprof {

// A login to one host, once the keys have been exchanged.
struct LoginContext {
  LoginDialogue& dialogue;
  const std::string& target;  // For messages.
  const SshDestination& destination;
  const SshSettings& settings;
  const ServerOffer& offer;

  bool MayPrompt() const { return !settings.IsOn("batchmode") && HasTerminal(); }
};

// Throws an Error that names the cause, which may be one of ssh_errors.h.
void Authenticate(ssh_session session, const LoginContext& login);

}  // namespace xprof
