// The ssh_config settings that libssh reads wrongly, or reads and does not hand out.
#pragma once

#include <map>
#include <string>

namespace xprof {

// By lower-case keyword, for one alias. An empty `file` means the user's and the system's.
std::map<std::string, std::string> ReadSshSettings(const std::string& file, const std::string& alias);

}  // namespace xprof
