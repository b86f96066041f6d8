#include "target/agent/host_requests.h"

#include <utility>

#include "drivers/source/wake_main_thread.h"

namespace xprof {

void HostRequests::Add(Control control) {
  const std::lock_guard<std::mutex> lock(mutex_);
  waiting_.controls.push_back(control);
  WakeMainThread();
}

void HostRequests::Add(const SignalRequest& signal) {
  const std::lock_guard<std::mutex> lock(mutex_);
  waiting_.signals.push_back(signal);
  WakeMainThread();
}

HostRequests::Batch HostRequests::Take() {
  const std::lock_guard<std::mutex> lock(mutex_);
  return std::exchange(waiting_, Batch());
}

}  // namespace xprof
