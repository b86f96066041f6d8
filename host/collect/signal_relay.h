// While one exists, the signals that xprof gets go to its agent, which sees that the app has each once.
// The relays of several targets share one thread.
#pragma once

#include <atomic>

#include "target/link/link.h"

namespace xprof {

class SignalRelay {
 public:
  enum class Place : uint8_t { kLocal, kRemote };

  SignalRelay(Link& link, Place place);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // Until then signals wait, since an agent that has no run yet would drop them.
  void OnRunRequested() { is_requested_ = true; }
  void OnReceipt() { --unanswered_; }
  void OnRunOver() { is_over_ = true; }

  // Whether anyone has asked this process to end, so far.
  static bool HasEndedARun();

 private:
  friend class SignalDispatcher;

  bool AwaitsReceipt() const;

  Link& link_;
  const Place place_;
  std::atomic<bool> is_requested_ = false;
  std::atomic<bool> is_over_ = false;
  std::atomic<int> unanswered_ = 0;
};

}  // namespace xprof
