// The one thread that sends xprof's signals to the agents of all targets. See signal_relay.h.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "host/collect/signal_catcher.h"
#include "target/link/link.h"

namespace xprof {

// Of an agent's app.
enum class AppLocation : uint8_t {
  kLocal,
  kRemote,
  kElsewhere,  // The agent is an offload target's, and another one has the app.
};

// An agent that signals go to. Its relay and the dispatcher share this.
struct SignalRecipient {
  enum class RunState : uint8_t {
    kNotRequested,  // Signals must wait, since an agent that has no run yet would drop them.
    kRequested,
    kOver,  // The agent sends no more receipts.
  };

  Link& link;
  const AppLocation location;
  std::atomic<RunState> run_state = RunState::kNotRequested;
  std::atomic<int> missing_receipts = 0;
};

// Its public methods may be called from any thread. There is one at a time.
class SignalDispatcher {
 public:
  // Sets `was_asked_to_end` when anyone but the app sends a signal that asks xprof to end.
  SignalDispatcher(SignalRecipient& first, std::atomic<bool>& was_asked_to_end);
  SignalDispatcher(const SignalDispatcher&) = delete;
  SignalDispatcher& operator=(const SignalDispatcher&) = delete;
  ~SignalDispatcher();

  void Add(SignalRecipient& recipient);
  void Remove(SignalRecipient& recipient);
  bool HasRecipients();

 private:
  using Condition = bool (*)(const SignalRecipient*);

  void Run();
  void Dispatch(const SignalRequest& signal);
  void Broadcast(const SignalRequest& signal);
  void SuspendXprof();
  void CloseUnansweringLinks();
  bool AnyRecipient(Condition condition);
  void WaitWhileAnyRecipient(Condition condition);

  std::atomic<bool>& was_asked_to_end_;
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;  // For the next.
  std::vector<SignalRecipient*> recipients_;

  // Only the dispatcher's own thread uses these.
  SignalCatcher catcher_;
  uint64_t last_sent_ns_ = 0;
  // After a request to end: when to give up on agents that do not answer.
  std::optional<uint64_t> give_up_ns_;

  std::thread thread_;
};

}  // namespace xprof
