#include "target/agent/signal_matcher.h"

#include <algorithm>

namespace xprof {

void SignalMatcher::AddRequest(const SignalRequest& request, uint64_t now_ns) {
  if (host_is_stopped_) {
    for (SeenSignal& seen : sightings_) seen.time_ns = now_ns;
    host_is_stopped_ = false;
  }
  requests_.push_back({request, now_ns});
}

void SignalMatcher::AddSighting(int signal, uint64_t time_ns) {
  // An app that keeps signalling its own group must not fill our memory.
  constexpr size_t kMostSightings = 4096;
  if (sightings_.size() == kMostSightings) sightings_.pop_front();
  sightings_.push_back({signal, time_ns});
}

std::vector<SignalMatcher::Verdict> SignalMatcher::TakeVerdicts(uint64_t now_ns) {
  std::vector<Verdict> verdicts;
  while (!requests_.empty()) {
    const HeldRequest& held = requests_.front();
    ForgetOldSightings(held.time_ns);
    const bool was_seen = UseSighting(held.request.number);
    const bool may_yet_be_seen = !was_seen && now_ns < held.time_ns + kHoldNs;
    if (may_yet_be_seen) break;
    verdicts.push_back({held.request, was_seen});
    requests_.pop_front();
  }
  return verdicts;
}

// Each sighting answers for one request.
bool SignalMatcher::UseSighting(int signal) {
  const auto found = std::find_if(sightings_.begin(), sightings_.end(),
                                  [&](const SeenSignal& seen) { return seen.signal == signal; });
  if (found == sightings_.end()) return false;
  sightings_.erase(found);
  return true;
}

void SignalMatcher::ForgetOldSightings(uint64_t now_ns) {
  while (!sightings_.empty() && sightings_.front().time_ns + kMemoryNs < now_ns) sightings_.pop_front();
}

}  // namespace xprof
