// What the user gives to -target.
#pragma once

#include <string>

namespace xprof {

// An ssh_config alias, or [ssh://][user@]host[:port]. An IPv6 address with a port stands in brackets.
struct TargetName {
  std::string user;  // Empty when not given.
  std::string host;
  unsigned port = 0;  // Zero when not given.

  // Throws a usage error for a name that a shell or ssh could take for anything else.
  static TargetName Parse(const std::string& text);
};

}  // namespace xprof
