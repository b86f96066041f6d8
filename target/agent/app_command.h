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
  std::vector<std::string> environment;
  std::string working_dir;
};

AppCommand ResolveCommand(const AppSpec& app, const Scratch& scratch);

std::string VariableOf(const AppCommand& command, const std::string& name);
void SetVariable(AppCommand& command, const std::string& name, const std::string& value);
// To a list with colons.
void AppendToVariable(AppCommand& command, const std::string& name, const std::string& item);

}  // namespace xprof
