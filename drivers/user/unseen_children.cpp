#include "drivers/user/unseen_children.h"

#include <algorithm>
#include <utility>

#include "target/base/posix.h"

namespace xprof {
namespace {

void CancelOut(uint64_t& a_ns, uint64_t& b_ns) {
  const uint64_t common_ns = std::min(a_ns, b_ns);
  a_ns -= common_ns;
  b_ns -= common_ns;
}

}  // namespace

void UnseenChildren::OnWaitedFor(uint32_t parent, uint64_t cpu_ns) {
  if (cpu_ns != 0) growth_.push_back({parent, cpu_ns});
}

void UnseenChildren::OnEnd(uint32_t parent, uint64_t seen_ns) {
  seen_.push_back({parent, seen_ns, /*look_ns=*/0});
}

std::vector<UnseenChildren::Time> UnseenChildren::EndLook(uint64_t now_ns) {
  std::vector<Time> unseen = std::exchange(earlier_growth_, std::exchange(growth_, {}));
  for (Time& time : unseen) {
    for (Seen& seen : seen_) {
      if (seen.parent == time.parent) CancelOut(time.cpu_ns, seen.cpu_ns);
    }
  }

  // A process that has lost its parent may have been adopted by any other.
  for (Time& time : unseen) {
    for (Seen& seen : seen_) {
      if (seen.has_lost_parent) CancelOut(time.cpu_ns, seen.cpu_ns);
    }
    CancelOut(time.cpu_ns, rounding_ns_);
  }

  ForgetOldEnds(now_ns);
  const auto is_nothing = [](const Time& time) { return time.cpu_ns == 0; };
  unseen.erase(std::remove_if(unseen.begin(), unseen.end(), is_nothing), unseen.end());
  return unseen;
}

void UnseenChildren::PassOnEnds(const std::function<uint32_t(uint32_t)>& nearest_living) {
  for (Seen& seen : seen_) {
    const uint32_t heir = nearest_living(seen.parent);
    if (heir != seen.parent) seen.has_lost_parent = true;
    seen.parent = heir;
  }
}

// The children of a parent that ignores SIGCHLD are added to no sum, and must not hide other time for long.
void UnseenChildren::ForgetOldEnds(uint64_t now_ns) {
  constexpr uint64_t kLongestDelayNs = kSecond;
  // A sum has two parts, each rounded down to a hundredth of a second.
  constexpr uint64_t kMostRoundingNs = 20 * kMillisecond;

  std::vector<Seen> kept;
  for (Seen seen : seen_) {
    if (seen.look_ns == 0) seen.look_ns = now_ns;
    if (now_ns - seen.look_ns > kLongestDelayNs) {
      rounding_ns_ = std::min(rounding_ns_ + seen.cpu_ns, kMostRoundingNs);
    } else if (seen.cpu_ns != 0) {
      kept.push_back(seen);
    }
  }
  seen_ = std::move(kept);
}

}  // namespace xprof
