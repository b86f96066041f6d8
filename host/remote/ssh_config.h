// The ssh_config settings that libssh reads wrongly, or reads and does not hand out.
#pragma once

#include <map>
#include <string>

namespace xprof {

// Values by lower-case keyword. A value is the first word in lower case, except that HostName and ProxyJump
// keep their case, and ProxyCommand is the whole rest of its line.
using SshSettings = std::map<std::string, std::string>;

// An empty `file` means the user's and the system's.
SshSettings ReadSshSettings(const std::string& file, const std::string& alias);

}  // namespace xprof
