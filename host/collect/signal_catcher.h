// Turns the signals that others send to xprof into a queue. There is one at a time.
#pragma once

#include <map>
#include <optional>

#include "host/remote/signal_handlers.h"
#include "target/link/messages.h"

namespace xprof {

class SignalCatcher {
 public:
  SignalCatcher();

  // The next signal, if one comes in time and Wake() does not come first.
  std::optional<SignalRequest> Next(int timeout_ms);
  static void Wake();

  // Does what SIGTSTP would have done, unless a SIGCONT has overtaken it. Returns once xprof is continued.
  static void StopThisProcess();
  // Queues a SIGCONT, which counts as one with a real one at the same time.
  static void PretendContinued();

 private:
  bool IsRepeat(int signal, uint64_t time_ns);

  SignalHandlers handlers_;
  const bool ignores_ctrl_c_ = SignalHandlers::IsIgnored(SIGINT);
  std::map<int, uint64_t> last_caught_ns_;
};

}  // namespace xprof
