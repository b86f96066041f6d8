#include "target/agent/pause_switch.h"

#include <algorithm>

#include "target/base/posix.h"

namespace xprof {
namespace {

void AddCounts(TotalRecord& total, const TotalRecord& part) {
  total.total += part.total;
  total.enabled_ns += part.enabled_ns;
  total.running_ns += part.running_ns;
}

// No count goes below zero.
void SubtractCounts(TotalRecord& total, const TotalRecord& part) {
  total.total -= std::min(total.total, part.total);
  total.enabled_ns -= std::min(total.enabled_ns, part.enabled_ns);
  total.running_ns -= std::min(total.running_ns, part.running_ns);
}

}  // namespace

void PauseSwitch::PauseSince(uint64_t time_ns) {
  const std::lock_guard<std::mutex> lock(mutex_);
  Pause(time_ns);
}

void PauseSwitch::Set(bool is_paused) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_paused && state_ == State::kCollecting) Pause(NowNs());
  if (!is_paused && state_ == State::kPaused) Resume();
}

void PauseSwitch::PauseForGood() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (state_ == State::kCollecting) Pause(NowNs());
  state_ = State::kPausedForGood;
}

void PauseSwitch::Pause(uint64_t time_ns) {
  state_ = State::kPaused;
  recorder_.Pause(time_ns);
  for (DataSource* source : sources_) source->SetPaused(true);
  at_pause_ = driver_.Totals();
}

void PauseSwitch::Resume() {
  state_ = State::kCollecting;
  std::vector<TotalRecord> growth = driver_.Totals();
  in_pauses_.resize(growth.size());
  for (size_t index = 0; index < growth.size(); ++index) {
    SubtractCounts(growth[index], at_pause_[index]);
    AddCounts(in_pauses_[index], growth[index]);
  }

  for (DataSource* source : sources_) source->SetPaused(false);
  recorder_.Resume(NowNs());
}

std::vector<TotalRecord> PauseSwitch::Totals() {
  const std::lock_guard<std::mutex> lock(mutex_);
  const bool is_collecting = state_ == State::kCollecting;
  std::vector<TotalRecord> totals = is_collecting ? driver_.Totals() : at_pause_;
  for (size_t index = 0; index < in_pauses_.size(); ++index) {
    TotalRecord skipped = in_pauses_[index];
    // The ptrace driver learns a process's time only at its end, so there only the dropped samples tell how
    // much of it fell into pauses.
    if (is_collecting) skipped.total = std::max(skipped.total, recorder_.PausedWeight(totals[index].metric));
    SubtractCounts(totals[index], skipped);
  }
  return totals;
}

}  // namespace xprof
