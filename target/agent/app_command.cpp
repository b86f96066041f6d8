#include "target/agent/app_command.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "target/base/text.h"

namespace xprof {
namespace {

std::string VariableOr(const AppCommand& command, const std::string& name, const std::string& fallback) {
  const std::string prefix = name + "=";
  for (const std::string& entry : command.environment) {
    if (StartsWith(entry, prefix)) return entry.substr(prefix.size());
  }
  return fallback;
}

void Assign(std::vector<std::string>& environment, const std::string& assignment) {
  const std::string prefix = assignment.substr(0, assignment.find('=') + 1);
  const auto has_same_name = [&](const std::string& entry) { return StartsWith(entry, prefix); };
  environment.erase(std::remove_if(environment.begin(), environment.end(), has_same_name), environment.end());
  environment.push_back(assignment);
}

std::string CurrentDirectory() {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) != nullptr ? path : ".";
}

// `base` may itself be relative to the agent's directory, or empty for that directory.
std::string AbsolutePath(const std::string& path, const std::string& base) {
  if (StartsWith(path, "/")) return path;

  std::string directory = base;
  if (base.empty()) {
    directory = CurrentDirectory();
  } else if (!StartsWith(base, "/")) {
    directory = CurrentDirectory() + "/" + base;
  }
  return directory + "/" + (StartsWith(path, "./") ? path.substr(2) : path);
}

// The paths that the command's first word may stand for, in the order in which to try them.
std::vector<std::string> CandidatePaths(const AppCommand& command) {
  const std::string& name = command.argv[0];
  if (Contains(name, "/")) return {AbsolutePath(name, command.working_dir), AbsolutePath(name, /*base=*/"")};

  // An empty part of PATH means the working directory. The added colon makes Split keep one at the end.
  std::vector<std::string> paths;
  for (const std::string& directory : Split(VariableOr(command, "PATH", "/usr/bin:/bin") + ":", ':')) {
    const std::string path = directory.empty() ? name : directory + "/" + name;
    paths.push_back(AbsolutePath(path, command.working_dir));
  }
  return paths;
}

// Prefers a file that can be run, but settles for one that cannot, so that the error can say why.
std::string FindProgram(const AppCommand& command) {
  const bool is_named_by_path = Contains(command.argv[0], "/");
  std::string unusable;
  for (const std::string& path : CandidatePaths(command)) {
    struct stat status {};
    const bool exists = stat(path.c_str(), &status) == 0;
    const bool is_out_of_reach = !exists && errno == EACCES;
    const bool is_file = exists && S_ISREG(status.st_mode);
    if (is_file && access(path.c_str(), X_OK) == 0) return path;

    // A search of PATH passes over directories, and over places that it may not look into.
    const bool is_what_user_meant = is_named_by_path ? exists || is_out_of_reach : is_file;
    if (is_what_user_meant && unusable.empty()) unusable = path;
  }
  return unusable;
}

}  // namespace

AppCommand ResolveCommand(const AppSpec& app, const Scratch& scratch) {
  AppCommand command;
  command.argv = app.argv;
  if (command.argv.empty()) command.argv.emplace_back();
  command.working_dir = app.working_dir;

  for (char** entry = environ; *entry != nullptr; ++entry) command.environment.emplace_back(*entry);
  if (!app.working_dir.empty()) SetVariable(command, "PWD", AbsolutePath(app.working_dir, /*base=*/""));
  for (const std::string& assignment : app.environment) Assign(command.environment, assignment);

  if (app.uploaded) {
    command.path = scratch.AppPath(command.argv[0]);
    command.argv[0] = command.path;
    AppendToVariable(command, "LD_LIBRARY_PATH", scratch.LibraryDir());
  } else {
    command.path = FindProgram(command);
  }
  return command;
}

std::string VariableOf(const AppCommand& command, const std::string& name) {
  return VariableOr(command, name, /*fallback=*/"");
}

void SetVariable(AppCommand& command, const std::string& name, const std::string& value) {
  Assign(command.environment, name + "=" + value);
}

void AppendToVariable(AppCommand& command, const std::string& name, const std::string& item) {
  const std::string list = VariableOf(command, name);
  SetVariable(command, name, list.empty() ? item : list + ":" + item);
}

}  // namespace xprof
