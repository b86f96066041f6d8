#include "drivers/perf/event_switch.h"

namespace xprof {

void EventSwitch::SetPaused(bool is_paused) {
  const std::lock_guard<std::mutex> lock(mutex_);
  is_paused_ = is_paused;
  if (!is_paused) {
    SwitchAll(&EventSet::Enable);
  } else if (!stays_on_in_pauses_) {
    SwitchAll(&EventSet::Disable);
  }
}

void EventSwitch::EnableNewEvents() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!is_paused_ || stays_on_in_pauses_) SwitchAll(&EventSet::Enable);
}

void EventSwitch::BeginTurn(size_t turn) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!is_paused_ || stays_on_in_pauses_) events_.BeginTurn(turn);
}

void EventSwitch::SwitchAll(void (EventSet::*change)(size_t) const) const {
  for (size_t index = 0; index < events_.events().size(); ++index) {
    if (events_.events()[index].phase != SampledEvent::Phase::kFast) (events_.*change)(index);
  }
}

}  // namespace xprof
