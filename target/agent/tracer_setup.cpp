#include "target/agent/tracer_setup.h"

#include "target/agent/launch_diagnosis.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

// The variable can name only one library, and the user's own comes first.
void SetUnlessTaken(AppCommand& command, const std::string& name, const std::string& value) {
  if (VariableOf(command, name).empty()) SetVariable(command, name, value);
}

// A preloaded library that does not fit the target would keep the app from starting. The probe program needs
// the same libraries, and the dynamic loader can be asked about that.
Problem CheckPreloading(const std::string& tracer_dir, const AppCommand& app) {
  const std::string cannot_load = "the tracers cannot be loaded on this target: ";
  const std::string remedy = "build xprof with the target's own toolchain, in a plain path";
  // Those two separate the items of LD_PRELOAD.
  if (tracer_dir.find_first_of(": ") != std::string::npos) {
    return {cannot_load + "their path has a space or a colon", remedy};
  }

  AppCommand probe;
  probe.path = tracer_dir + "/" + kProbeFile;
  probe.argv = {kProbeFile};
  probe.environment = app.environment;
  const Problem problem = AskLoader(probe).problem;
  if (problem.failed()) return {cannot_load + problem.what, remedy};
  return {};
}

}  // namespace

Problem AddTracers(const StartRequest& request, const std::string& address, AppCommand& command) {
  // The OpenCL loader and ITT load the tracer themselves, and go on without it if they cannot.
  const std::string tracer = request.tracer_dir + "/" + kTracerFile;
  SetVariable(command, kTraceVariable, address);
  AppendToVariable(command, "OPENCL_LAYERS", tracer);
  SetUnlessTaken(command, "INTEL_JIT_PROFILER64", tracer);
  if ((request.trace_flags & kTraceItt) != 0) SetUnlessTaken(command, "INTEL_LIBITTNOTIFY64", tracer);
  if ((request.trace_flags & kTraceCommands) == 0) return {};

  // Level Zero has no such way in, so it takes a preloaded library.
  Problem problem = CheckPreloading(request.tracer_dir, command);
  if (problem.failed()) return problem;

  // AddressSanitizer refuses to start behind another preloaded library. Ours turns that check off by itself,
  // but that has no effect on a program that has default options of its own.
  if (VariableOf(command, "LD_PRELOAD").empty()) {
    AppendToVariable(command, "ASAN_OPTIONS", "verify_asan_link_order=0");
  }
  AppendToVariable(command, "LD_PRELOAD", request.tracer_dir + "/" + kPreloadFile);
  SetVariable(command, "ZE_ENABLE_TRACING_LAYER", "1");
  return {};
}

}  // namespace xprof
