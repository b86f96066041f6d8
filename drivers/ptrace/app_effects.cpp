#include "drivers/ptrace/app_effects.h"

#include <string>

#include "target/system/proc_files.h"

namespace xprof {
namespace {

const char* DescribeEffect(AppEffect effect) {
  switch (effect) {
    case AppEffect::kStrictModeRefused:
      return "was refused SECCOMP_MODE_STRICT, since the driver has given it a filter";
    case AppEffect::kOwnPtraceRefused:
      return "could not use ptrace, as a debugger does, since a process can have one tracer only";
    case AppEffect::kRightsDenied:
      return "did not gain its setuid rights, which the kernel withholds from a traced program";
    case AppEffect::kTimeoutRenewed:
      return "had a timeout, such as a socket's, begin again at a signal that it ignores";
    case AppEffect::kSystemCallInterrupted:
      break;
  }
  return "had a system call interrupted by a signal that it ignores";
}

}  // namespace

void ReportEffect(AppEffect effect, TaskId task, NoteSink& sink) {
  const std::string text = "The ptrace driver changed the app: " + NameOf(LeaderOf(task)) + " " +
                           DescribeEffect(effect) + ". Use -knob driver=perf where the kernel allows it.";
  sink.OnTopicalNote({Severity::kWarning, text, NoteTopic::kRun});
}

void ReportRepair(SystemCallRepair::Result result, TaskId task, NoteSink& sink) {
  if (result == SystemCallRepair::Result::kTimeoutRenewed) {
    ReportEffect(AppEffect::kTimeoutRenewed, task, sink);
  } else if (result == SystemCallRepair::Result::kInterrupted) {
    ReportEffect(AppEffect::kSystemCallInterrupted, task, sink);
  }
}

}  // namespace xprof
