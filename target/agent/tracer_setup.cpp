#include "target/agent/tracer_setup.h"

#include "target/agent/launch_diagnosis.h"
#include "target/inject/abi/trace.h"

namespace xprof {

Problem AddTracers(const StartRequest& request, const std::string& address, AppCommand& command) {
  const std::string tracer = request.tracer_dir + "/" + kTracerFile;
  SetVariable(command, kTraceVariable, address);
  AppendToVariable(command, "OPENCL_LAYERS", tracer);
  if (VariableOf(command, "INTEL_JIT_PROFILER64").empty())
    SetVariable(command, "INTEL_JIT_PROFILER64", tracer);
  if ((request.trace_flags & kTraceItt) != 0 && VariableOf(command, "INTEL_LIBITTNOTIFY64").empty())
    SetVariable(command, "INTEL_LIBITTNOTIFY64", tracer);
  if ((request.trace_flags & kTraceCommands) == 0) return {};
  // A library that is preloaded and does not fit the target would stop the app from starting.
  const AppCommand probe{request.tracer_dir + "/" + kProbeFile, {kProbeFile}, command.environment, ""};
  const std::string complaint = request.tracer_dir.find_first_of(": ") != std::string::npos
                                    ? "their path has a space or a colon"
                                    : AskLoader(probe).problem.what;
  if (!complaint.empty())
    return {"the tracers cannot be loaded on this target: " + complaint,
            "build xprof with the target's own toolchain, in a plain path"};
  // The preloaded library says the same by itself, but not to a program that has default options of its own.
  if (VariableOf(command, "LD_PRELOAD").empty())
    AppendToVariable(command, "ASAN_OPTIONS", "verify_asan_link_order=0");
  AppendToVariable(command, "LD_PRELOAD", request.tracer_dir + "/" + kPreloadFile);
  SetVariable(command, "ZE_ENABLE_TRACING_LAYER", "1");
  return {};
}

}  // namespace xprof
