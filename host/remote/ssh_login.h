// Proves the server to us, and us to the server.
#pragma once

#include <libssh/libssh.h>

#include <string>

#include "host/remote/prompt.h"

namespace xprof {

struct LoginPolicy {
  LoginDialogue& dialogue;
  std::string target;             // For messages.
  std::string host_key_checking;  // The value of StrictHostKeyChecking.
  bool may_prompt = true;         // There is a terminal, and BatchMode is off.
};

// Both throw an Error that names the cause.
void CheckHostKey(ssh_session session, const LoginPolicy& policy);
void Authenticate(ssh_session session, const LoginPolicy& policy);

// Empty when libssh has no value.
std::string SshOption(ssh_session session, ssh_options_e option);
unsigned SshPort(ssh_session session);

}  // namespace xprof
