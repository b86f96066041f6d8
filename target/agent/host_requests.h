// Hands what the host asks for during a run from the thread that listens to the host to the main thread.
#pragma once

#include <mutex>
#include <vector>

#include "target/link/messages.h"

namespace xprof {

class HostRequests {
 public:
  struct Batch {
    std::vector<Control> controls;
    std::vector<SignalRequest> signals;
  };

  // These two wake the main thread.
  void Add(Control control);
  void Add(const SignalRequest& signal);
  // Those since the last call, in the order in which they came.
  Batch Take();

 private:
  std::mutex mutex_;
  Batch waiting_;
};

}  // namespace xprof
