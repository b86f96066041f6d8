#include "target/agent/running_process.h"

#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The kernel's name is cut to 15 bytes, and may have been changed.
bool IsNamed(pid_t pid, const std::string& name) {
  const std::vector<std::string> words = CommandLineOf(pid);
  return !words.empty() && (words[0] == name || BaseName(words[0]) == name ||
                            Trim(ReadSmallFile(ProcPath(pid, "comm"))) == name);
}

}  // namespace

Problem FindProcess(const Scope& scope, pid_t& pid) {
  if (scope.pid != 0) {
    const std::string status = ReadSmallFile(ProcPath(static_cast<pid_t>(scope.pid), "status"));
    pid = static_cast<pid_t>(std::strtol(FieldOf(status, "Tgid").c_str(), nullptr, 10));
    return pid != 0 && IsAlive(pid) ? Problem()
                                    : Problem{"there is no process " + std::to_string(scope.pid),
                                              "find its id with 'ps' on the target"};
  }
  std::vector<std::string> found;
  for (const pid_t candidate : ListProcesses()) {
    if (!IsNamed(candidate, scope.process_name)) continue;
    pid = candidate;
    found.push_back(std::to_string(candidate));
  }
  if (found.empty())
    return {"no process is named " + scope.process_name, "find its name with 'ps' on the target"};
  return found.size() == 1 ? Problem()
                           : Problem{"several processes are named " + scope.process_name,
                                     "give -target-pid one of " + Join(found, ", ")};
}

std::vector<std::string> CommandLineOf(pid_t pid) {
  return Split(ReadSmallFile(ProcPath(LiveThreadOf(pid), "cmdline")), '\0');
}

// A leader that has exited stays a zombie while other threads run.
bool IsAlive(pid_t pid) {
  const std::vector<std::string> stat = ReadStatFields(ProcPath(pid, "stat"));
  return !stat.empty() && (stat[kStatState] != "Z" || ListThreads(pid).size() > 1);
}

}  // namespace xprof
