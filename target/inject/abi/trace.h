// How the agent gets the tracers into an app: their files, and the variable that tells them what to do.
// The tracers then talk to the agent through requests.h and trace_ring.h.
#pragma once

#include <cstdint>

#include "target/inject/abi/requests.h"

namespace xprof {

// Its value is the abstract name of the agent's socket, a colon, and the sum of TraceFlags in decimal.
constexpr const char* kTraceVariable = "XPROF_TRACE";

// The OpenCL layer, the Level Zero tracer, and the collectors of the ITT and JIT interfaces.
constexpr const char* kTracerFile = "libxprof-tracer.so";
// Preloaded when device commands are traced. It loads the tracer where no variable of a loader can.
constexpr const char* kPreloadFile = "libxprof-preload.so";
// A program for trial builds and the self-test. Unlike the static agent, it can load a device's runtime.
constexpr const char* kProbeFile = "xprof-probe";

enum TraceFlag : uint32_t {
  kTraceCommands = 1,      // Time kernels, transfers and the API calls around them.
  kTraceLaunchStacks = 2,  // Take the host's stack at each of those calls.
  kTraceKernelLines = 4,   // Build OpenCL kernels with line tables, where they are sampled.
  kTraceUnoptimized = 8,   // Build those kernels without optimisation.
  kTraceItt = 16,          // Collect the app's ITT tasks, pauses and thread names.
  kTraceGpuStalls = 32,    // Sample the execution units of each GPU that runs a kernel.
  kTraceGpuCounters = 64,  // Read the counters of each such GPU. A GPU does only one of the two at a time.
};

// For the self-test: notes that start with this are the probe program's own measurements.
constexpr const char* kProbeNotePrefix = "probe\t";

}  // namespace xprof
