#include "host/collect/signal_relay.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace xprof {
namespace {

// The first relay makes the dispatcher, and the last one destroys it.
std::mutex dispatcher_mutex;
std::unique_ptr<SignalDispatcher> dispatcher;

std::atomic<bool> was_asked_to_end = false;  // It outlasts the dispatcher, to be read between runs.

}  // namespace

SignalRelay::SignalRelay(Link& link, AppLocation location) : recipient_{link, location} {
  const std::lock_guard lock(dispatcher_mutex);
  if (dispatcher) {
    dispatcher->Add(recipient_);
  } else {
    dispatcher = std::make_unique<SignalDispatcher>(recipient_, was_asked_to_end);
  }
}

SignalRelay::~SignalRelay() {
  const std::lock_guard lock(dispatcher_mutex);
  dispatcher->Remove(recipient_);
  if (!dispatcher->HasRecipients()) dispatcher.reset();
}

void SignalRelay::OnRunRequested() {
  // Another thread may have received the outcome already, and then the run stays over.
  auto expected = SignalRecipient::RunState::kNotRequested;
  recipient_.run_state.compare_exchange_strong(expected, SignalRecipient::RunState::kRequested);
}

bool SignalRelay::WasAskedToEnd() { return was_asked_to_end; }

}  // namespace xprof
