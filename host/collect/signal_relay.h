// While it exists, the signals that would end xprof go to the app instead, so that there is still a result.
#pragma once

#include <thread>
#include <vector>

#include "target/protocol/link.h"

namespace xprof {

class SignalRelay {
 public:
  enum class Delivery : uint8_t { kLocal, kRemote, kNoApp };
  static constexpr size_t kMostAtOnce = 256;

  SignalRelay(Link& link, Delivery delivery);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // In this process, so far.
  static bool HasEndedARun();

 private:
  void Run();
  void Escalate();

  Link& link_;
  const Delivery delivery_;
  Pipe caught_;

  uint64_t deadline_ns_ = Link::kForever;
  bool has_killed_ = false;

  std::thread thread_;
};

}  // namespace xprof
