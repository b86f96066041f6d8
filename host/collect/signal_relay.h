// While it exists, the signals that would end xprof go to the app instead, so that there is still a result.
#pragma once

#include <thread>
#include <vector>

#include "target/protocol/link.h"

namespace xprof {

class SignalRelay {
 public:
  SignalRelay(Link& link, bool is_remote);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // In this process, so far.
  static bool HasEndedARun();

 private:
  void Run();
  void Escalate();

  Link& link_;
  const bool is_remote_;
  Pipe caught_;
  std::vector<int> handled_;
  uint64_t deadline_ns_ = Link::kForever;
  bool has_killed_ = false;
  bool ignores_terminal_ = false;
  std::thread thread_;
};

}  // namespace xprof
