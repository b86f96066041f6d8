#include "target/agent/running_process.h"

#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// The kernel's name for a process is cut to 15 bytes and may have been changed, so its command counts too.
bool IsNamed(pid_t pid, const std::string& name) {
  const std::vector<std::string> words = CommandLineOf(pid);
  if (words.empty()) return false;
  if (words[0] == name || BaseName(words[0]) == name) return true;
  return Trim(ReadSmallFile(ProcPath(pid, "comm"))) == name;
}

Result<pid_t> FindProcessOfThread(pid_t tid) {
  const std::string status = ReadSmallFile(ProcPath(tid, "status"));
  const auto pid = static_cast<pid_t>(std::strtol(FieldOf(status, "Tgid").c_str(), nullptr, /*base=*/10));
  if (pid != 0 && IsAlive(pid)) return pid;
  return Problem{"there is no process " + std::to_string(static_cast<uint32_t>(tid)),
                 "find its id with 'ps' on the target"};
}

Result<pid_t> FindProcessNamed(const std::string& name) {
  std::vector<pid_t> found;
  for (const pid_t pid : ListProcesses()) {
    if (IsNamed(pid, name)) found.push_back(pid);
  }
  if (found.size() == 1) return found[0];
  if (found.empty()) return Problem{"no process is named " + name, "find its name with 'ps' on the target"};

  std::vector<std::string> ids;
  ids.reserve(found.size());
  for (const pid_t pid : found) ids.push_back(std::to_string(pid));
  return Problem{"several processes are named " + name, "give -target-pid one of " + Join(ids, ", ")};
}

}  // namespace

Result<pid_t> FindProcess(const Scope& scope) {
  if (scope.pid != 0) return FindProcessOfThread(static_cast<pid_t>(scope.pid));
  return FindProcessNamed(scope.process_name);
}

std::vector<std::string> CommandLineOf(pid_t pid) {
  return Split(ReadSmallFile(ProcPath(LiveThreadOf(pid), "cmdline")), '\0');
}

// A leader that has exited stays a zombie while other threads run.
bool IsAlive(pid_t pid) {
  const std::vector<std::string> stat = ReadStatFields(ProcPath(pid, "stat"));
  if (stat.empty()) return false;
  return stat[kStatState] != "Z" || ListThreads(pid).size() > 1;
}

}  // namespace xprof
