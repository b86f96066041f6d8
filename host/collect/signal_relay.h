// Passes the signals that xprof gets on to the app.
#pragma once

#include "host/collect/signal_dispatcher.h"
#include "target/link/link.h"

namespace xprof {

// While one exists, xprof catches its signals and sends them to the agent at the other end of the link. That
// agent sees to it that the app has each one once, and answers with a receipt. The relays of several targets
// share one SignalDispatcher, since a process has only one set of handlers. Any thread may use a relay.
class SignalRelay {
 public:
  SignalRelay(Link& link, AppLocation location);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  void OnRunRequested();
  void OnReceipt() { --recipient_.missing_receipts; }
  void OnRunOver() { recipient_.run_state = SignalRecipient::RunState::kOver; }

  // Whether anyone but the app has asked this process to end, during any run so far.
  static bool WasAskedToEnd();

 private:
  SignalRecipient recipient_;
};

}  // namespace xprof
