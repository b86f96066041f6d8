// Turns the signals that others send to xprof into a queue.
#pragma once

#include <csignal>
#include <cstdint>
#include <map>
#include <optional>

#include "host/remote/signal_handlers.h"
#include "target/link/messages.h"

namespace xprof {

// timeout(1) signals its child and then its whole group, so xprof gets that signal twice. The kernel merges
// the two if the first is still pending, but a handler is too quick for that. So this merges them instead.
class SignalRepeatFilter {
 public:
  // Also remembers the signal, if it is no repeat.
  bool IsRepeat(int signal, uint64_t time_ns);

 private:
  std::map<int, uint64_t> last_passed_ns_;
};

// Installs handlers for nearly all signals. There is one at a time, and one thread reads its queue.
class SignalCatcher {
 public:
  SignalCatcher();

  // The next signal, if one comes in time and Wake() does not come first.
  std::optional<SignalRequest> Next(int timeout_ms);
  // From any thread.
  static void Wake();

  // Does what SIGTSTP would have done, unless a SIGCONT has overtaken it. Returns once xprof is continued.
  static void StopThisProcess();
  // Queues a SIGCONT. If a real one comes at the same time, the two are merged.
  static void PretendContinued();

 private:
  SignalHandlers handlers_;
  const bool ignores_ctrl_c_ = SignalHandlers::IsIgnored(SIGINT);  // As xprof was started.
  SignalRepeatFilter repeats_;
};

}  // namespace xprof
