// The app's first process, which is held before its exec until a driver has taken hold of it.
#pragma once

#include <sys/types.h>

#include <array>
#include <vector>

#include "drivers/source/driver.h"
#include "target/agent/app_command.h"
#include "target/agent/inherited_state.h"
#include "target/base/posix.h"
#include "target/base/problem.h"

namespace xprof {

// The descriptors that become the app's stdin, stdout and stderr.
using StandardStreams = std::array<int, 3>;
constexpr StandardStreams kAgentsOwnStreams = {{-1, -1, -1}};

// It belongs to the agent's main thread.
class AppProcess {
 public:
  // Forks, or throws std::system_error. An app with streams of its own also gets a process group of its own.
  AppProcess(AppCommand command, const InheritedState& inherited, const Driver& driver,
             const StandardStreams& streams);
  AppProcess(const AppProcess&) = delete;
  AppProcess& operator=(const AppProcess&) = delete;
  // Kills a process that was never let go.
  ~AppProcess();

  pid_t pid() const { return pid_; }
  void LetGo();
  // Once the process has ended: why it never became the app, if so.
  Problem StartFailure() const;

 private:
  // What the child hands to execve. It may not allocate, so all this is made before the fork.
  struct ExecArrays {
    std::vector<char*> argv;
    std::vector<char*> environment;
    std::vector<char*> script_argv;  // For a file that the kernel cannot run; empty if it is no script.
  };

  [[noreturn]] void BecomeApp(const ExecArrays& arrays, const InheritedState& inherited, const Driver& driver,
                              const StandardStreams& streams);

  const AppCommand command_;
  Pipe gate_;     // The child waits for a byte on it.
  Pipe failure_;  // The child writes to it if it cannot become the app.
  pid_t pid_ = -1;
};

}  // namespace xprof
