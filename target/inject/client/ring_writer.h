// The app's end of the ring that it shares with the agent. The ring is asked for at the first use.
// All of this is safe in a signal handler, and in a forked child.
#pragma once

#include <cstdint>

#include "target/inject/abi/trace_ring.h"

namespace xprof {
namespace tracer {

// Waits a while if the agent is behind, so that nothing is lost. Does nothing for an event without a site.
void Publish(const TraceEvent& event);

// Counts commands that are enqueued and not yet published, so that the agent can tell when some never were.
void CountUnfinished(int64_t change);
// Counts a command that ran, but has no timestamps.
void CountLost();
// Counts a call or a task that got no site.
void CountUnrecorded();

}  // namespace tracer
}  // namespace xprof
