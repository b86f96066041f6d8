// Puts a verified agent into a directory on the target that is private to the user.
#pragma once

#include <string>
#include <vector>

#include "host/remote/remote_shell.h"

namespace xprof {

struct Deployment {
  std::string architecture;  // As `uname -m` gives it there.
  std::string directory;     // It also takes what is uploaded.
  std::string agent_path;
  bool was_cached = false;               // An earlier run had left the agent there.
  std::vector<std::string> passed_over;  // Directories that would not do, each with the reason.
};

// Tries `preferred_dir` first, if there is one, and then the usual places.
Deployment DeployAgent(RemoteShell& shell, const std::string& preferred_dir);

}  // namespace xprof
