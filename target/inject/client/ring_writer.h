// The app's end of the rings that it shares with the agent. Each thread asks for its own at its first use.
// All of this is safe in a signal handler, and in a forked child.
#pragma once

#include <cstdint>

#include "target/inject/abi/trace_ring.h"

namespace xprof {
namespace tracer {

// Waits a while if the agent is behind, so that nothing is lost. Does nothing for an event without a site.
void Publish(const TraceEvent& event);
// For a command that ran, and whose runtime gave no times for it.
void PublishUntimed(TraceEvent event);

// Asking for a ring takes a descriptor for a moment. Our own thread must not do that, since it could take the
// number that the app expects for a file of its own.
void KeepThisThreadOnSharedRing();

// Counts commands that are enqueued and not yet published, so that the agent can tell when some never were.
void CountUnfinished(int64_t change);
// Counts a call or a task that got no site.
void CountUnrecorded();

}  // namespace tracer
}  // namespace xprof
