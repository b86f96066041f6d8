// Times the builds of OpenCL programs, and adds line tables to those whose kernels are sampled.
#include <dlfcn.h>
#include <link.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpu/common/opencl_info.h"
#include "gpu/opencl/layer.h"
#include "gpu/opencl/line_options.h"
#include "gpu/opencl/programs.h"
#include "gpu/opencl/trial.h"

namespace xprof::tracer {
namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

std::vector<cl_device_id> AllDevicesOf(cl_program program) {
  return QueryList<cl_device_id>(next_layer.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
}

std::vector<cl_device_id> DevicesOfBuild(cl_program program, cl_uint count, const cl_device_id* devices) {
  if (devices == nullptr) return AllDevicesOf(program);
  return {devices, devices + count};
}

// Has the agent look for code that the device's runtime has just generated.
void AnnounceCodeOfRuntime(cl_device_id device) {
  // Every OpenCL object starts with a pointer to its runtime's own table of functions.
  const cl_icd_dispatch* runtime = *reinterpret_cast<cl_icd_dispatch**>(device);
  void* function_of_runtime = reinterpret_cast<void*>(runtime->clBuildProgram);

  Dl_info symbol{};
  link_map* library = nullptr;
  if (dladdr1(function_of_runtime, &symbol, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) return;

  JitNotice notice;
  notice.library = library->l_name;
  notice.load_bias = library->l_addr;
  AskAgent(notice);
}

void AnnounceCodeOf(cl_program program) {
  RunIfTracing([&] {
    for (cl_device_id device : AllDevicesOf(program)) {
      if (IsCpuDevice(next_layer, device)) AnnounceCodeOfRuntime(device);
    }
  });
}

const char* WhyNoLines(const OpenClProgram& prebuilt) {
  if (prebuilt.origin == ProgramOrigin::kSpirv) {
    return "An OpenCL program came as SPIR-V without line tables, so its kernels have no source lines. "
           "Compile it with -gline-tables-only or -g.";
  }
  return "An OpenCL program was loaded from a binary, so its kernels have source lines only if that binary "
         "was built with them. If the app caches its kernels, empty that cache.";
}

// One call of clBuildProgram or clCompileProgram. It lives on the stack of the app's thread.
class ProgramBuild {
 public:
  ProgramBuild(const char* call, cl_program handle, const char* apps_options)
      : call_(call), handle_(handle), apps_options_(apps_options) {}

  // Decides whether the build gets line tables. `trial` has what is particular to the call. Without this
  // step, the call is passed on unchanged.
  void Plan(const std::vector<cl_device_id>& devices, TrialRequest trial) {
    program_ = FindProgram(handle_);
    if (program_ == nullptr || devices.empty()) return;
    program_->apps_options = apps_options_ != nullptr ? apps_options_ : "";
    program_->added_options.clear();
    program_->code_by_device.clear();

    const bool is_prebuilt =
        program_->origin == ProgramOrigin::kBinary || program_->origin == ProgramOrigin::kSpirv;
    if (is_prebuilt && IsCpuDevice(next_layer, devices.front())) {
      if (HasFlag(kTraceKernelLines) && !program_->came_with_lines)
        SendNote(Severity::kNote, WhyNoLines(*program_));
      if (program_->origin == ProgramOrigin::kSpirv && program_->came_with_lines)
        KeepLinesOfSpirv(devices, std::move(trial));
      return;
    }

    const LineOptions lines = LineOptionsFor(devices);
    if (!lines.why_not.empty()) SendNote(Severity::kNote, lines.why_not);
    if (lines.options.empty() || !program_->directive) return;
    trial.source = QueryText(next_layer.clGetProgramInfo, handle_, CL_PROGRAM_SOURCE);
    TryWithLines(devices.front(), lines, std::move(trial));
  }

  // `call` takes the options, the callback and its data, and calls the runtime. The build is made to block,
  // so that it can be timed and repeated. The app's callback is called afterwards.
  template <typename Call>
  cl_int Run(Call call, BuildCallback callback, void* user_data) {
    const bool is_invalid = callback == nullptr && user_data != nullptr;  // The runtime reports that error.
    if (program_ == nullptr || is_invalid) return call(apps_options_, callback, user_data);

    const cl_int status = BuildAndWait(call);
    if (status == CL_SUCCESS) {
      if (warning_) RunIfTracing([&] { SendNote(Severity::kWarning, *warning_); });
      AnnounceCodeOf(handle_);
    }

    // A runtime calls back only once it has begun to compile.
    const bool has_begun =
        status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
    if (callback != nullptr && has_begun) callback(handle_, user_data);
    return status;
  }

 private:
  // A runtime that would strip line tables in a link does so here too.
  void KeepLinesOfSpirv(const std::vector<cl_device_id>& devices, TrialRequest trial) {
    const LineOptions lines = LineOptionsFor(devices);
    if (lines.link_options.empty()) return;
    const std::vector<char> code = QueryList<char>(next_layer.clGetProgramInfo, handle_, CL_PROGRAM_IL);
    trial.source.assign(code.begin(), code.end());
    trial.is_spirv = true;
    TryWithLines(devices.front(), lines, std::move(trial));
  }

  void TryWithLines(cl_device_id device, const LineOptions& lines, TrialRequest trial) {
    if (HasFlag(kTraceUnoptimized)) {
      SendNote(Severity::kWarning,
               "Kernels were built without optimisation, so they ran slower than they do unprofiled.");
    }

    options_with_lines_ = program_->apps_options + " " + lines.options;
    trial.options = options_with_lines_;
    trial.link_options = lines.link_options;
    warning_ = TryBuildElsewhere(device, std::move(trial));

    // Tracing is off if the agent has not answered. The build may then be one that hangs.
    if (warning_ || !IsTracing()) return;
    program_->added_options = " " + lines.options;
    program_->link_options = lines.link_options;
  }

  template <typename Call>
  cl_int BuildAndWait(Call call) {
    const auto build_with = [&](const char* options) {
      return TimeHostCall(call_, purpose::kBuild, [&] { return call(options, nullptr, nullptr); });
    };

    if (!program_->added_options.empty()) {
      if (build_with(options_with_lines_.c_str()) == CL_SUCCESS) return CL_SUCCESS;

      // If the program itself is at fault, the next build fails too, and the warning is never sent.
      RunEvenIfOff([&] { warning_ = WarningOfTrial(TrialOutcome::kFails, /*limit_seconds=*/0); });
      program_->added_options.clear();
    }
    return build_with(apps_options_);
  }

  const char* call_;
  cl_program handle_;
  const char* apps_options_;  // May be null.
  std::shared_ptr<OpenClProgram> program_;
  std::string options_with_lines_;
  std::optional<std::string> warning_;  // Why there are no line tables.
};

cl_int BuildProgram(cl_program program, cl_uint device_count, const cl_device_id* devices,
                    const char* options, BuildCallback callback, void* user_data) {
  ProgramBuild build("clBuildProgram", program, options);
  if (program != nullptr) {
    RunIfTracing([&] { build.Plan(DevicesOfBuild(program, device_count, devices), TrialRequest()); });
  }

  const auto call_runtime = [&](const char* final_options, BuildCallback final_callback, void* data) {
    return next_layer.clBuildProgram(program, device_count, devices, final_options, final_callback, data);
  };
  return build.Run(call_runtime, callback, user_data);
}

TrialRequest TrialOfCompile(cl_uint header_count, const cl_program* headers, const char** header_names) {
  TrialRequest trial;
  trial.only_compiles = true;
  if (headers == nullptr || header_names == nullptr) return trial;

  for (cl_uint index = 0; index < header_count; ++index) {
    if (header_names[index] == nullptr) continue;
    const std::string source = QueryText(next_layer.clGetProgramInfo, headers[index], CL_PROGRAM_SOURCE);
    trial.headers.push_back({header_names[index], source});
  }
  return trial;
}

cl_int CompileProgram(cl_program program, cl_uint device_count, const cl_device_id* devices,
                      const char* options, cl_uint header_count, const cl_program* headers,
                      const char** header_names, BuildCallback callback, void* user_data) {
  ProgramBuild build("clCompileProgram", program, options);
  if (program != nullptr) {
    RunIfTracing([&] {
      TrialRequest trial = TrialOfCompile(header_count, headers, header_names);
      build.Plan(DevicesOfBuild(program, device_count, devices), std::move(trial));
    });
  }

  const auto call_runtime = [&](const char* final_options, BuildCallback final_callback, void* data) {
    return next_layer.clCompileProgram(program, device_count, devices, final_options, header_count, headers,
                                       header_names, final_callback, data);
  };
  return build.Run(call_runtime, callback, user_data);
}

OpenClProgram LinkedProgram(cl_uint input_count, const cl_program* inputs, const char* options) {
  OpenClProgram program;
  std::string builds_of_inputs;
  for (cl_uint index = 0; inputs != nullptr && index < input_count; ++index) {
    const auto input = FindProgram(inputs[index]);
    if (input == nullptr) continue;
    builds_of_inputs += input->hash + input->apps_options;
    if (!input->added_options.empty()) program.link_options = input->link_options;
  }

  program.origin = ProgramOrigin::kLink;
  program.hash = ShortHash(builds_of_inputs);
  program.apps_options = options != nullptr ? options : "";
  if (!program.link_options.empty()) program.added_options = " " + program.link_options;
  return program;
}

cl_program LinkProgram(cl_context context, cl_uint device_count, const cl_device_id* devices,
                       const char* options, cl_uint input_count, const cl_program* inputs,
                       BuildCallback callback, void* user_data, cl_int* error) {
  const auto link = [&](const char* final_options, BuildCallback final_callback, void* data, cl_int* status) {
    return TimeHostCall("clLinkProgram", purpose::kBuild, [&] {
      return next_layer.clLinkProgram(context, device_count, devices, final_options, input_count, inputs,
                                      final_callback, data, status);
    });
  };
  OpenClProgram program;
  std::string options_with_lines;
  RunIfTracing([&] {
    program = LinkedProgram(input_count, inputs, options);
    if (!program.added_options.empty()) options_with_lines = program.apps_options + program.added_options;
  });

  // A link with line tables is made to block, so that it can be repeated without them if it fails.
  cl_program handle = nullptr;
  const bool is_invalid = callback == nullptr && user_data != nullptr;  // The runtime reports that error.
  if (!options_with_lines.empty() && !is_invalid) {
    cl_int status = CL_SUCCESS;
    handle = link(options_with_lines.c_str(), nullptr, nullptr, &status);
    if (handle != nullptr && status != CL_SUCCESS)
      next_layer.clReleaseProgram(std::exchange(handle, nullptr));
  }

  const bool has_lines = handle != nullptr;
  if (!has_lines) {
    program.added_options.clear();
    handle = link(options, callback, user_data, error);
  }
  if (handle == nullptr) return nullptr;

  RunIfTracing([&] { RememberProgram(handle, program); });
  AnnounceCodeOf(handle);
  if (has_lines && error != nullptr) *error = CL_SUCCESS;
  if (has_lines && callback != nullptr) callback(handle, user_data);
  return handle;
}

}  // namespace

void HookBuilds(cl_icd_dispatch& layer) {
  layer.clBuildProgram = BuildProgram;
  layer.clCompileProgram = CompileProgram;
  layer.clLinkProgram = LinkProgram;
}

}  // namespace xprof::tracer
