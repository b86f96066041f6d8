#include "target/agent/job_access.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/link/messages.h"
#include "target/system/proc_files.h"

namespace xprof {

uint64_t SystemJobAccess::NowNs() { return xprof::NowNs(); }

pid_t SystemJobAccess::GroupOf(pid_t pid) {
  const pid_t group = getpgid(pid);
  return group >= 0 ? group : kNoGroup;
}

std::string SystemJobAccess::NameOf(pid_t pid) { return Trim(ReadSmallFile(ProcPath(pid, "comm"))); }

// A blocked signal counts, since that is how sigwait and signalfd are used.
bool SystemJobAccess::HandlesSignal(pid_t pid, int signal) {
  const std::string status = ReadSmallFile(ProcPath(pid, "status"));
  const uint64_t handled = SignalSetOf(status, "SigCgt") | SignalSetOf(status, "SigBlk");
  return (handled & SignalBit(signal)) != 0;
}

// Line editors such as readline take the terminal out of its canonical mode while they prompt.
bool SystemJobAccess::TerminalIsAtPrompt() {
  const UniqueFd terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC));
  termios modes{};
  if (!terminal || tcgetattr(terminal.get(), &modes) != 0) return false;
  if ((modes.c_lflag & ICANON) != 0) return false;

  // A job in the background would otherwise take the shell's prompt for its own.
  return tcgetpgrp(terminal.get()) == getpgrp();
}

void SystemJobAccess::SignalProcess(pid_t pid, int signal) { kill(pid, signal); }

void SystemJobAccess::TellUser(const std::string& text) { link_.SendControl(Notice{text}); }

void SystemJobAccess::AcknowledgeSignal() { link_.SendControl(SignalReceipt()); }

}  // namespace xprof
