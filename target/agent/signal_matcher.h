// Pairs the signals that xprof got with those that the witness got, to find the ones that the app still
// lacks. It makes no system calls.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "target/base/posix.h"
#include "target/link/messages.h"

namespace xprof {

// A "request" is a signal that xprof has got, and a "sighting" is one that the witness has got. A request is
// held back until a sighting shows that the app has had it, or until that is no longer to be expected.
class SignalMatcher {
 public:
  // A batch system signals one process after another, so the witness may get its copy this much later.
  static constexpr uint64_t kHoldNs = 250 * kMillisecond;
  // The witness may also get its copy this much earlier, while xprof's copy waits for a CPU and crosses the
  // link.
  static constexpr uint64_t kMemoryNs = kSecond;

  struct Verdict {
    SignalRequest request;
    bool has_reached_app = false;
  };

  void AddRequest(const SignalRequest& request, uint64_t now_ns);
  void AddSighting(int signal, uint64_t time_ns);
  // The requests that can be decided by now, in the order in which they came.
  std::vector<Verdict> TakeVerdicts(uint64_t now_ns);
  bool has_requests() const { return !requests_.empty(); }

  // A stopped xprof gets its copies only when it is continued, so no sighting grows old meanwhile.
  void OnHostStopped() { host_is_stopped_ = true; }

 private:
  struct HeldRequest {
    SignalRequest request;
    uint64_t time_ns;
  };
  struct SeenSignal {
    int signal;
    uint64_t time_ns;
  };

  bool UseSighting(int signal);
  void ForgetOldSightings(uint64_t now_ns);

  std::deque<HeldRequest> requests_;
  std::deque<SeenSignal> sightings_;
  bool host_is_stopped_ = false;
};

}  // namespace xprof
