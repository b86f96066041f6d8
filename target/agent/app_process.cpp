#include "target/agent/app_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <system_error>
#include <utility>

#include "target/agent/launch_diagnosis.h"

namespace xprof {
namespace {

// As in a shell.
constexpr int kCannotRunStatus = 127;

struct ChildFailure {
  enum class Step : int { kChangeDirectory, kExec };
  Step step;
  int error;
};

[[noreturn]] void ExitWithFailure(const UniqueFd& pipe, ChildFailure::Step step) {
  const ChildFailure failure{step, errno};
  WriteAll(pipe.get(), &failure, sizeof failure);
  _exit(kCannotRunStatus);
}

// Shells run a text file without a #! line as a script.
bool LooksLikeText(const std::string& path) {
  constexpr size_t kInspectedBytes = 256;
  return ReadSmallFile(path, kInspectedBytes).find('\0') == std::string::npos;
}

}  // namespace

AppProcess::AppProcess(AppCommand command, const InheritedState& inherited, const Driver& driver,
                       const StandardStreams& streams)
    : command_(std::move(command)) {
  std::vector<std::string> script_words = {"/bin/sh", command_.path};
  script_words.insert(script_words.end(), command_.argv.begin() + 1, command_.argv.end());
  ExecArrays arrays;
  arrays.argv = ExecArray(command_.argv);
  arrays.environment = ExecArray(command_.environment);
  if (LooksLikeText(command_.path)) arrays.script_argv = ExecArray(script_words);

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ == 0) BecomeApp(arrays, inherited, driver, streams);

  if (streams != kAgentsOwnStreams) setpgid(pid_, pid_);
  gate_.read_end.Reset();
  failure_.write_end.Reset();
}

// Runs in the child. The agent has threads, so only async-signal-safe calls are allowed here.
void AppProcess::BecomeApp(const ExecArrays& arrays, const InheritedState& inherited, const Driver& driver,
                           const StandardStreams& streams) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  gate_.write_end.Reset();
  if (streams != kAgentsOwnStreams) {
    for (size_t fd = 0; fd < streams.size(); ++fd) dup2(streams[fd], static_cast<int>(fd));
  }

  char go = 0;
  if (ReadSome(gate_.read_end.get(), &go, sizeof go) != sizeof go) _exit(kCannotRunStatus);

  if (!command_.working_dir.empty() && chdir(command_.working_dir.c_str()) != 0) {
    ExitWithFailure(failure_.write_end, ChildFailure::Step::kChangeDirectory);
  }
  driver.PrepareChild();
  inherited.Restore();

  execve(command_.path.c_str(), arrays.argv.data(), arrays.environment.data());
  if (errno == ENOEXEC && !arrays.script_argv.empty()) {
    execve(arrays.script_argv[0], arrays.script_argv.data(), arrays.environment.data());
  }
  ExitWithFailure(failure_.write_end, ChildFailure::Step::kExec);
}

AppProcess::~AppProcess() {
  const bool was_let_go = !gate_.write_end;
  if (was_let_go) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, __WALL);
}

void AppProcess::LetGo() {
  const char go = 'g';
  WriteAll(gate_.write_end.get(), &go, sizeof go);
  gate_.write_end.Reset();
}

// An exec that succeeds closes the pipe with nothing in it.
Problem AppProcess::StartFailure() const {
  ChildFailure failure{};
  if (ReadSome(failure_.read_end.get(), &failure, sizeof failure) != sizeof failure) return {};
  if (failure.step == ChildFailure::Step::kExec) return ExplainExecFailure(command_, failure.error);
  return {"cannot enter the working directory " + command_.working_dir + ": " + ErrnoText(failure.error),
          "give -app-working-dir a directory that exists on the target"};
}

}  // namespace xprof
