#include "drivers/ptrace/app_effects.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include "drivers/ptrace/syscall_filter.h"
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
    case AppEffect::kCallInterrupted:
      break;
  }
  return "had a system call interrupted by a signal that it ignores";
}

}  // namespace

void ReportEffect(AppEffect effect, TaskId task, SampleSink& sink) {
  const std::string text = "The ptrace driver changed the app: " + NameOf({task.pid, task.pid}) + " " +
                           DescribeEffect(effect) + ". Use -knob driver=perf where the kernel allows it.";
  sink.OnTopicalNote({Severity::kWarning, text, NoteTopic::kRun});
}

void ReportRepair(CallRepair::Result result, TaskId task, SampleSink& sink) {
  if (result == CallRepair::Result::kTimeoutRenewed) ReportEffect(AppEffect::kTimeoutRenewed, task, sink);
  if (result == CallRepair::Result::kInterrupted) ReportEffect(AppEffect::kCallInterrupted, task, sink);
}

bool AsksForStrictMode(const SystemCall& call) {
  constexpr uint32_t kModeStrict = 1;
  const auto first = static_cast<uint32_t>(call.arguments[0]);
  if (call.number == SYS_prctl) return first == PR_SET_SECCOMP && call.arguments[1] == kModeStrict;
  // libseccomp passes a flag to see whether the call exists, and expects the refusal.
  return call.number == kSeccompCall && first == kSeccompSetModeStrict && call.arguments[1] == 0;
}

}  // namespace xprof
