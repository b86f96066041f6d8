// Carries the settings of an ssh_config over to a libssh session.
#pragma once

#include <libssh/libssh.h>

#include <string>

#include "host/remote/ssh_settings.h"

namespace xprof {

// Throws LibsshLacks if libssh would leave out something that the settings ask for.
void CheckLibsshCanHeed(const SshSettings& settings);

// For settings that OpenSSH has read. It may throw LibsshLacks too.
void ApplySettings(ssh_session session, const SshSettings& settings);

// Where there is no OpenSSH. Returns the settings that libssh hands out.
SshSettings LetLibsshReadConfig(ssh_session session, const SshDestination& destination);

// SendEnv and SetEnv, as far as the server takes them.
void SendEnvironment(ssh_channel channel, const SshSettings& settings);

// Frees a string that libssh has allocated.
std::string TakeString(char* text);
// Empty when libssh has no value.
std::string SshOption(ssh_session session, ssh_options_e option);

}  // namespace xprof
