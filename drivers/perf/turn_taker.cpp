#include "drivers/perf/turn_taker.h"

#include "target/base/posix.h"

namespace xprof {

TurnTaker::TurnTaker(const SamplingRequest& request, EventSwitch& event_switch, const FastPhase& fast_phase)
    : is_app_launched_(request.reach == SamplingRequest::Reach::kNewProcess),
      event_switch_(event_switch),
      fast_phase_(fast_phase),
      clock_(TurnsOf(request.groups).count()) {}

uint64_t TurnTaker::BeginNextTurnWhenDue() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_finished_) return DataSource::kNeverDue;

  // The first turn of a launched app begins with its exec, which brings the first record.
  constexpr uint64_t kExecPollNs = 5 * kMillisecond;
  const uint64_t now_ns = NowNs();
  if (is_app_launched_ && !fast_phase_.HasBegun()) return now_ns + kExecPollNs;
  if (now_ns < clock_.end_ns()) return clock_.end_ns();

  const uint64_t cpu_before_ns = NowNs(CLOCK_THREAD_CPUTIME_ID);
  if (clock_.end_ns() != 0) event_switch_.BeginTurn(clock_.ChooseNextTurn(now_ns));
  clock_.OnTurnBegun(NowNs(), NowNs(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns);
  return clock_.end_ns();
}

void TurnTaker::Finish() {
  const std::lock_guard<std::mutex> lock(mutex_);
  is_finished_ = true;
}

}  // namespace xprof
