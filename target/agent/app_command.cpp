#include "target/agent/app_command.h"

#include <sys/stat.h>

#include <algorithm>
#include <climits>

#include "target/base/text.h"

namespace xprof {
namespace {

std::string Lookup(const std::vector<std::string>& environment, const std::string& name,
                   const std::string& fallback) {
  for (const std::string& entry : environment) {
    if (StartsWith(entry, name + "=")) return entry.substr(name.size() + 1);
  }
  return fallback;
}

void Assign(std::vector<std::string>& environment, const std::string& assignment) {
  const std::string prefix = assignment.substr(0, assignment.find('=') + 1);
  const auto same_name = [&](const std::string& entry) { return StartsWith(entry, prefix); };
  environment.erase(std::remove_if(environment.begin(), environment.end(), same_name), environment.end());
  environment.push_back(assignment);
}

std::string Absolute(const std::string& path, const std::string& base) {
  if (StartsWith(path, "/")) return path;
  char here[PATH_MAX];
  const std::string current = getcwd(here, sizeof here) != nullptr ? here : ".";
  const std::string start = StartsWith(base, "/") ? base : current + (base.empty() ? "" : "/" + base);
  return start + "/" + (StartsWith(path, "./") ? path.substr(2) : path);
}

// Prefers a file that can be run, but settles for one that cannot, so that the error says why.
std::string FindProgram(const AppCommand& command) {
  const std::string& name = command.argv[0];
  std::vector<std::string> candidates;
  const bool is_path = Contains(name, "/");
  if (is_path) {
    candidates = {Absolute(name, command.working_dir), Absolute(name, "")};
  } else {
    for (const std::string& directory :
         Split(Lookup(command.environment, "PATH", "/usr/bin:/bin") + ":", ':')) {
      candidates.push_back(Absolute(directory.empty() ? name : directory + "/" + name, command.working_dir));
    }
  }
  std::string unusable;
  for (const std::string& path : candidates) {
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    if (exists && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0) return path;
    const bool explains = exists ? is_path || S_ISREG(status.st_mode) : is_path && errno == EACCES;
    if (explains && unusable.empty()) unusable = path;
  }
  return unusable;
}

}  // namespace

AppCommand ResolveCommand(const AppSpec& app, const Scratch& scratch) {
  AppCommand command{"", app.argv, {}, app.working_dir};
  for (char** entry = environ; *entry != nullptr; ++entry) command.environment.emplace_back(*entry);
  if (!app.working_dir.empty()) Assign(command.environment, "PWD=" + Absolute(app.working_dir, ""));
  for (const std::string& assignment : app.environment) Assign(command.environment, assignment);
  if (command.argv.empty()) command.argv.emplace_back();
  if (!app.uploaded) {
    command.path = FindProgram(command);
    return command;
  }
  command.path = command.argv[0] = scratch.AppPath(command.argv[0]);
  AppendToVariable(command, "LD_LIBRARY_PATH", scratch.LibraryDir());
  return command;
}

std::string VariableOf(const AppCommand& command, const std::string& name) {
  return Lookup(command.environment, name, "");
}

void SetVariable(AppCommand& command, const std::string& name, const std::string& value) {
  Assign(command.environment, name + "=" + value);
}

void AppendToVariable(AppCommand& command, const std::string& name, const std::string& item) {
  const std::string own = VariableOf(command, name);
  SetVariable(command, name, own.empty() ? item : own + ":" + item);
}

}  // namespace xprof
