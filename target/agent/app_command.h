// The app's command, resolved as the target's shell would resolve it.
#pragma once

#include <string>
#include <vector>

#include "target/agent/scratch.h"
#include "target/link/messages.h"

namespace xprof {

struct AppCommand {
  std::string path;  // Absolute; empty when there is no such program.
  std::vector<std::string> argv;
  std::vector<std::string> environment;  // Each entry is NAME=VALUE.
  std::string working_dir;               // Empty for the agent's own.
};

// The app's environment is the agent's, with the changes that `app` asks for.
AppCommand ResolveCommand(const AppSpec& app, const Scratch& scratch);

// Empty if the variable is not set.
std::string VariableOf(const AppCommand& command, const std::string& name);
void SetVariable(AppCommand& command, const std::string& name, const std::string& value);
// For a variable that holds a list with colons between its items.
void AppendToVariable(AppCommand& command, const std::string& name, const std::string& item);

}  // namespace xprof
