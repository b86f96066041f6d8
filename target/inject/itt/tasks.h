// The tasks that an app marks through ITT. Without a profiler these calls do nothing, so apps make them
// anywhere: in signal handlers, in their own malloc, and right after a fork. So this code takes no lock,
// calls no malloc, and has no thread_local, whose first use calls malloc in a library that was loaded late.
#pragma once

namespace xprof {
namespace tracer {

// Both names must keep their address and text for as long as the process lives.
void BeginIttTask(const char* domain, const char* name);
// Ends this thread's innermost task.
void EndIttTask();

}  // namespace tracer
}  // namespace xprof
