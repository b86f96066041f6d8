// The one thread that the tracers add to a process. It reads the commands that finish while the app does not
// wait for them, so that a crash loses few.
#pragma once

namespace xprof {
namespace tracer {

using PollFunction = void (*)();

// Has `poll` called every few milliseconds from that thread, and a last time at exit. The thread starts at
// the first call. Further calls with the same function are cheap, and do nothing.
void KeepPolling(PollFunction poll);

// For a poll function: whether the process is exiting.
bool IsLastPoll();

}  // namespace tracer
}  // namespace xprof
