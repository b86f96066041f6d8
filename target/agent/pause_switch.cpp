#include "target/agent/pause_switch.h"

#include <algorithm>

#include "target/base/posix.h"

namespace xprof {

using Lock = std::lock_guard<std::recursive_mutex>;

void PauseSwitch::PauseSince(uint64_t time_ns) {
  const Lock lock(mutex_);
  is_paused_ = true;
  recorder_.SetPaused(time_ns, true);
  driver_.SetPaused(true);
  at_pause_ = driver_.Totals();
}

void PauseSwitch::Set(bool is_paused) {
  const Lock lock(mutex_);
  if (is_final_ || is_paused_ == is_paused) return;
  if (is_paused) return PauseSince(NowNs());
  is_paused_ = false;
  const std::vector<TotalRecord> now = driver_.Totals();
  skipped_.resize(now.size());
  for (size_t index = 0; index < now.size(); ++index) {
    for (const auto field : {&TotalRecord::total, &TotalRecord::enabled_ns, &TotalRecord::running_ns}) {
      skipped_[index].*field += now[index].*field - std::min(now[index].*field, at_pause_[index].*field);
    }
  }
  driver_.SetPaused(false);
  recorder_.SetPaused(NowNs(), false);
}

void PauseSwitch::PauseForGood() {
  const Lock lock(mutex_);
  Set(true);
  is_final_ = true;
}

std::vector<TotalRecord> PauseSwitch::Totals() {
  const Lock lock(mutex_);
  std::vector<TotalRecord> totals = is_paused_ ? at_pause_ : driver_.Totals();
  for (size_t index = 0; index < skipped_.size(); ++index) {
    TotalRecord skipped = skipped_[index];
    // The ptrace driver learns a process's time only at its end, so there the dropped samples tell.
    if (!is_paused_) skipped.total = std::max(skipped.total, recorder_.PausedWeight(totals[index].metric));
    for (const auto field : {&TotalRecord::total, &TotalRecord::enabled_ns, &TotalRecord::running_ns}) {
      totals[index].*field -= std::min(totals[index].*field, skipped.*field);
    }
  }
  return totals;
}

}  // namespace xprof
