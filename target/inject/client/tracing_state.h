// Whether this process is being traced, and how. It comes from kTraceVariable, which is read at the first
// use.
//
// All code that runs inside the app is in the namespace `tracer`. It never prints, exits or lets an exception
// reach the app, and never waits without a limit. On trouble it turns tracing off (see agent_link.h).
//
// The functions here are safe in a signal handler, and before the library's constructors have run.
#pragma once

#include "target/base/unix_socket.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace tracer {

// False when there is no agent, or tracing has been turned off.
bool IsTracing();
bool HasFlag(TraceFlag flag);

// Valid once IsTracing() has returned true.
LocalAddress AgentAddress();

// For the rest of this process. Returns true to the one caller that found tracing on.
bool MarkTracingOff();

}  // namespace tracer
}  // namespace xprof
