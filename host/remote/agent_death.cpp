#include "host/remote/agent_death.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "host/remote/transport.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr int kSignalStatusBase = 128;
constexpr const char* kReportTheBug =
    "this is a bug in xprof; please report it with the command that led to it";

struct FatalSignal {
  int number;  // It is the same on every instruction set that has an agent.
  const char* name;
  const char* meaning;
  const char* remedy;
};

// The agent blocks all signals, so only these can end it.
constexpr FatalSignal kFatalSignals[] = {
    {SIGKILL, "KILL", "as by the out-of-memory killer",
     "look in 'dmesg' there; if memory ran out, free some or pass a longer -knob sampling-interval; if not, "
     "a user, 'ulimit -t' or a batch system ended it"},
    {SIGILL, "ILL", "illegal instruction",
     "the agent was built for another CPU than that one: build xprof again with that machine's own compiler, "
     "and without flags such as -march"},
    {SIGSYS, "SYS", "bad system call",
     "a seccomp filter there forbids a call that xprof needs: allow perf_event_open and ptrace in the "
     "container or service, or try the other of -knob driver=perf and driver=ptrace"},
    {SIGBUS, "BUS", "bus error",
     "check with 'df' that /dev/shm and the agent's directory there are neither full nor unreachable"},
    {SIGABRT, "ABRT", "abort", kReportTheBug},
    {SIGSEGV, "SEGV", "segmentation fault", kReportTheBug},
    {SIGFPE, "FPE", "arithmetic error", kReportTheBug},
    {SIGTRAP, "TRAP", "trap", kReportTheBug},
};

// The C and C++ libraries abort with these words, and then the signal is not the cause.
const char* RemedyForWords(const std::string& words) {
  if (Contains(words, "bad_alloc")) return "its memory ran out: free some there, or raise 'ulimit -v'";
  if (Contains(words, "kernel too old")) {
    return "build xprof again with a compiler whose C library supports that machine's kernel";
  }
  return nullptr;
}

}  // namespace

Error ExplainAgentDeath(const std::string& target, int status, const std::string& error_output) {
  std::string ending = fmt::format("exited with status {}", status);
  const char* remedy = kReportTheBug;
  const auto* signal = std::ranges::find(kFatalSignals, status - kSignalStatusBase, &FatalSignal::number);
  if (signal != std::end(kFatalSignals)) {
    ending = fmt::format("was killed by SIG{} ({})", signal->name, signal->meaning);
    remedy = signal->remedy;
  } else if (IsStatusOfSignal(status)) {
    ending = fmt::format("was killed by signal {}", status - kSignalStatusBase);
    remedy = "find out what sends it there";
  }

  const std::string words = LastWords(error_output);
  if (const char* better_remedy = RemedyForWords(words)) remedy = better_remedy;
  return {fmt::format("the agent {} on {}{}", ending, target,
                      words.empty() ? "" : ", after it said \"" + words + "\""),
          remedy};
}

bool IsStatusOfSignal(int status) { return status > kSignalStatusBase && status < kSignalStatusBase + NSIG; }

std::optional<int> StatusOfSignal(const std::string& name) {
  const auto* signal = std::ranges::find(kFatalSignals, name, &FatalSignal::name);
  if (signal == std::end(kFatalSignals)) return std::nullopt;
  return kSignalStatusBase + signal->number;
}

}  // namespace xprof
