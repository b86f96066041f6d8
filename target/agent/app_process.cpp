#include "target/agent/app_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "target/agent/launch_diagnosis.h"

namespace xprof {
namespace {

struct ChildFailure {
  int error;
  int in_chdir;
};

// Shells run a text file without a #! line as a script.
bool IsText(const std::string& path) { return ReadSmallFile(path, 256).find('\0') == std::string::npos; }

}  // namespace

AppProcess::AppProcess(AppCommand command, const InheritedState& inherited, const Driver& driver,
                       const std::array<int, 3>* stdio)
    : command_(std::move(command)) {
  const std::vector<char*> argv = ExecArray(command_.argv);
  const std::vector<char*> environment = ExecArray(command_.environment);
  std::vector<std::string> script = {"/bin/sh", command_.path};
  script.insert(script.end(), command_.argv.begin() + 1, command_.argv.end());
  const std::vector<char*> script_argv = ExecArray(script);
  const bool may_be_script = IsText(command_.path);

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ > 0) {
    if (stdio != nullptr) setpgid(pid_, pid_);
    gate_.read_end.Reset();
    failure_.write_end.Reset();
    return;
  }
  // The agent has threads, so from here on only async-signal-safe calls.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  gate_.write_end.Reset();
  if (stdio != nullptr) {
    for (size_t fd = 0; fd < stdio->size(); ++fd) dup2((*stdio)[fd], static_cast<int>(fd));
  }
  char go = 0;
  if (ReadSome(gate_.read_end.get(), &go, 1) != 1) _exit(127);
  ChildFailure failure{0, 1};
  if (command_.working_dir.empty() || chdir(command_.working_dir.c_str()) == 0) {
    failure.in_chdir = 0;
    driver.PrepareChild();
    inherited.Restore();
    execve(command_.path.c_str(), argv.data(), environment.data());
    if (errno == ENOEXEC && may_be_script) execve(script_argv[0], script_argv.data(), environment.data());
  }
  failure.error = errno;
  WriteAll(failure_.write_end.get(), &failure, sizeof failure);
  _exit(127);
}

AppProcess::~AppProcess() {
  if (!gate_.write_end) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, __WALL);
}

void AppProcess::LetGo() {
  WriteAll(gate_.write_end.get(), "g", 1);
  gate_.write_end.Reset();
}

Problem AppProcess::StartFailure() const {
  ChildFailure failure{};
  if (ReadSome(failure_.read_end.get(), &failure, sizeof failure) != sizeof failure) return {};
  if (failure.in_chdir == 0) return ExplainExecFailure(command_, failure.error);
  return {"cannot enter the working directory " + command_.working_dir + ": " + ErrnoText(failure.error),
          "give -app-working-dir a directory that exists on the target"};
}

}  // namespace xprof
