#include "drivers/deep_stacks/stop_ledger.h"

#include <algorithm>

namespace xprof {
namespace {

// Reached only while the rings bring nothing of this thread, as when they overflow.
constexpr size_t kMostStopsAhead = 1024;

bool IsSamePlace(StopPlace a, StopPlace b) { return a.pc == b.pc && a.sp == b.sp; }

}  // namespace

uint64_t StopLedger::AddStop(const Stop& stop, Overdue overdue) {
  if (ahead_.size() == kMostStopsAhead) ahead_.pop_front();
  ahead_.push_back(stop);

  Account& account = accounts_[stop.metric];
  const bool rings_count_overdue_time = account.last_uncovered_ns > overdue.since_ns;
  if (rings_count_overdue_time) return stop.weight;

  // The samples of the overdue time come before the stop, so their cover cannot wait for it.
  account.credit += static_cast<int64_t>(overdue.weight);
  return stop.weight + overdue.weight;
}

StopCover StopLedger::TakeUserSample(uint64_t time_ns, uint32_t metric, uint64_t weight) {
  PassStopsUntil(time_ns);
  may_be_in_latest_ = false;
  Account& account = accounts_[metric];
  if (account.credit <= 0) {
    account.last_uncovered_ns = time_ns;
    return StopCover::kNothing;
  }
  account.credit -= static_cast<int64_t>(weight);  // What is overdrawn comes out of the next stop's.
  return latest_.cover;
}

bool StopLedger::IsOwnKernelWork(uint64_t time_ns, StopPlace place) {
  PassStopsUntil(time_ns);
  may_be_in_latest_ = may_be_in_latest_ && IsSamePlace(place, latest_.place);
  if (may_be_in_latest_) return true;

  // The kernel also works on a stop before the tracer hears of it.
  if (ahead_.empty()) return false;
  const Stop& next = ahead_.front();
  return time_ns >= next.attempt_ns && IsSamePlace(place, next.place);
}

void StopLedger::PassStopsUntil(uint64_t time_ns) {
  while (!ahead_.empty() && ahead_.front().time_ns <= time_ns) {
    latest_ = ahead_.front();
    ahead_.pop_front();
    may_be_in_latest_ = true;
    accounts_[latest_.metric].credit += static_cast<int64_t>(latest_.weight);
  }
}

}  // namespace xprof
