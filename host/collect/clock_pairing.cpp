#include "host/collect/clock_pairing.h"

#include <utility>

#include "target/base/posix.h"

namespace xprof {
namespace {

// The first trip of a row wakes each process on the way, so the later ones tend to be quicker.
constexpr int kTripsInARow = 4;

// This machine's wall clock is read only once, since it may be set during a run.
uint64_t HostUnixNs(uint64_t monotonic_ns) {
  static const uint64_t offset_ns = NowNs(CLOCK_REALTIME) - NowNs();
  return monotonic_ns + offset_ns;
}

void KeepIfQuicker(uint64_t asked_ns, const ClockRequest& answer, uint64_t answered_ns,
                   std::optional<ClockPairRecord>& quickest) {
  const uint64_t half_trip_ns = (answered_ns - asked_ns + 1) / 2;
  if (quickest && quickest->error_ns <= half_trip_ns) return;
  quickest = ClockPairRecord{
      .time_ns = answer.time_ns, .unix_ns = HostUnixNs(asked_ns + half_trip_ns), .error_ns = half_trip_ns};
}

}  // namespace

ClockPairRecord PairClocks(Agent& agent) {
  if (!agent.target().IsRemote()) {
    const uint64_t now_ns = NowNs();
    return {.time_ns = now_ns, .unix_ns = HostUnixNs(now_ns)};
  }

  std::optional<ClockPairRecord> quickest;
  for (int trip = 0; trip < kTripsInARow; ++trip) {
    const uint64_t asked_ns = NowNs();
    const auto answer = agent.Ask<ClockRequest>(ClockRequest());
    KeepIfQuicker(asked_ns, answer, NowNs(), quickest);
  }
  return quickest.value();
}

bool ClockPairing::ShouldAsk(uint64_t now_ns) {
  if (asked_ns_ || now_ns < due_ns_) return false;
  asked_ns_ = now_ns;
  return true;
}

std::optional<uint64_t> ClockPairing::NextDueNs() const {
  if (asked_ns_) return std::nullopt;
  return due_ns_;
}

void ClockPairing::OnAnswer(const ClockRequest& answer, uint64_t now_ns) {
  if (!asked_ns_) return;  // A target must not fill the result with answers to nothing.
  KeepIfQuicker(*asked_ns_, answer, now_ns, quickest_);
  asked_ns_.reset();
  ++trip_count_;
  if (trip_count_ < kTripsInARow) return;

  const std::lock_guard lock(mutex_);
  AppendRecord(records_, quickest_.value());
  quickest_.reset();
  trip_count_ = 0;
  due_ns_ = now_ns + kSecond;
}

std::string ClockPairing::TakeRecords() {
  const std::lock_guard lock(mutex_);
  return std::exchange(records_, "");
}

}  // namespace xprof
