// The app's first process, held before exec until a driver has taken hold of it.
#pragma once

#include <array>

#include "drivers/source/driver.h"
#include "target/agent/app_command.h"
#include "target/agent/inherited_state.h"

namespace xprof {

class AppProcess {
 public:
  // With `stdio` the app gets those descriptors and its own process group; without, it shares the agent's.
  AppProcess(AppCommand command, const InheritedState& inherited, const Driver& driver,
             const std::array<int, 3>* stdio);
  AppProcess(const AppProcess&) = delete;
  AppProcess& operator=(const AppProcess&) = delete;
  // Ends a process that was never let go.
  ~AppProcess();

  pid_t pid() const { return pid_; }
  void LetGo();
  // Once the process has ended: why it never became the app, if so.
  Problem StartFailure() const;

 private:
  const AppCommand command_;
  Pipe gate_;
  Pipe failure_;
  pid_t pid_ = -1;
};

}  // namespace xprof
