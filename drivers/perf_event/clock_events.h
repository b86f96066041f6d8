// The events that a timer samples, and what becomes of their periods where that timer is coarse.
//
// Without high-resolution timers, as on Knights Corner, a timer fires only at the kernel's tick, and gives
// one sample however many periods have passed.
#pragma once

#include <cstdint>
#include <string>

#include "drivers/perf_format/perf_abi.h"
#include "target/link/messages.h"

namespace xprof {

uint64_t ReadTimerResolutionNs();

// The event of CPU time.
EventSpec ClockEventSpec(uint64_t interval_ns);

bool CountsNanoseconds(uint32_t type, uint64_t config);

// The event with the period that its samples will really have.
EventSpec WithTruePeriod(EventSpec event, uint64_t timer_resolution_ns);

// Turns such a true period into the one to ask the kernel for.
void FitPeriodToTimer(uint64_t timer_resolution_ns, perf::Attr& attr);

// For a user who has asked for a shorter interval.
std::string ExplainCoarseTimer(uint64_t timer_resolution_ns);

}  // namespace xprof
