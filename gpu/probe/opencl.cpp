#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/probe/linked_function.h"
#include "gpu/probe/probe.h"
#include "target/base/text.h"
#include "target/inject/client/sites.h"

namespace xprof {
namespace {

cl_icd_dispatch cl;

std::vector<cl_device_id> AllDevices(const std::string& loader) {
  constexpr cl_uint kMost = 64;
  void* library = dlopen(loader.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return {};
  cl = LookUpOpenClCalls(LinkedFunction);
  cl_platform_id platforms[kMost] = {};
  cl.clGetPlatformIDs(kMost, platforms, nullptr);
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : platforms) {
    cl_device_id devices[kMost] = {};
    if (platform != nullptr) cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMost, devices, nullptr);
    for (cl_device_id device : devices) {
      if (device != nullptr) all.push_back(device);
    }
  }
  return all;
}

cl_program ProgramOf(cl_context context, const std::string& source) {
  const char* text = source.c_str();
  return cl.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
}

// Null if it does not build.
cl_program Build(cl_context context, const std::string& source, const std::string& options) {
  cl_program program = ProgramOf(context, source);
  return cl.clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr) == CL_SUCCESS ? program
                                                                                                 : nullptr;
}

bool Compiles(cl_context context, const TrialRequest& trial) {
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const Label& header : trial.headers) {
    names.push_back(header.key.c_str());
    headers.push_back(ProgramOf(context, header.value));
  }
  // OpenCL wants null for an empty list, which is what a vector that never held anything gives.
  return cl.clCompileProgram(ProgramOf(context, trial.source), 0, nullptr, trial.options.c_str(),
                             static_cast<cl_uint>(headers.size()), headers.data(), names.data(), nullptr,
                             nullptr) == CL_SUCCESS;
}

bool Passes(cl_context context, const TrialRequest& trial) {
  if (trial.only_compiles) return Compiles(context, trial);
  cl_program program = Build(context, trial.source, trial.options);
  // PoCL generates machine code only when asked for this, or at the first launch.
  if (program != nullptr) InfoList<size_t>(cl.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  return program != nullptr;
}

// An empty file that says that this very build has succeeded before.
std::string MemoPath(const TrialRequest& trial) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  std::string path =
      cache != nullptr ? cache : std::string(home != nullptr ? home : "/nonexistent") + "/.cache";
  for (const char* part : {"/xprof", "/trials", "/"}) {
    mkdir(path.c_str(), 0700);
    path += part;
  }
  std::string sources = trial.only_compiles ? "compile\n" + trial.source : trial.source;
  for (const Label& header : trial.headers) sources += header.key + header.value;
  return path + ShortHash(sources) + ShortHash(trial.device + trial.options);
}

// The device time of all launches, or zero.
uint64_t RunKernel(cl_device_id device, const std::string& name) {
  const std::string source =
      "kernel void " + name +
      "(global float* out) {\n  float x = get_global_id(0);\n"
      "  for (int i = 0; i < 20000; ++i) x = 1.0f / (x + 1.5f);\n  out[get_global_id(0)] = x;\n}\n";
  const size_t items = 1024;
  cl_context context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_program program = context != nullptr ? Build(context, source, "") : nullptr;
  if (program == nullptr) return 0;
  cl_command_queue queue = cl.clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
  cl_kernel kernel = cl.clCreateKernel(program, name.c_str(), nullptr);
  cl_mem buffer = cl.clCreateBuffer(context, CL_MEM_WRITE_ONLY, items * sizeof(float), nullptr, nullptr);
  cl.clSetKernelArg(kernel, 0, sizeof(void*), &buffer);
  uint64_t total_ns = 0;
  for (int launch = 0; launch < kProbeLaunches; ++launch) {
    cl_event event = nullptr;
    if (cl.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, &event) !=
        CL_SUCCESS)
      return 0;
    cl.clWaitForEvents(1, &event);
    total_ns += Info<cl_ulong>(cl.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) -
                Info<cl_ulong>(cl.clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
  }
  return total_ns;
}

}  // namespace

int RunTrial() {
  const int letters = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  const auto say = [&](TrialLetter letter) { return WriteAll(letters, &letter, 1); };
  dup2(STDERR_FILENO, STDOUT_FILENO);  // Compilers print.
  TrialRequest trial;
  if (!DecodeRecord(ReadToEnd(STDIN_FILENO, SIZE_MAX), trial)) return 1;
  const std::string memo = MemoPath(trial);
  if (access(memo.c_str(), F_OK) == 0) return say(TrialLetter::kBuilt) ? 0 : 1;
  for (cl_device_id device : AllDevices(trial.loader)) {
    if (DeviceIdentity(cl, device) != trial.device) continue;
    cl_context context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    if (context == nullptr) break;
    say(TrialLetter::kStarted);
    const bool has_passed = Passes(context, trial);
    if (has_passed) close(open(memo.c_str(), O_WRONLY | O_CREAT, 0600));
    say(has_passed ? TrialLetter::kBuilt : TrialLetter::kFailed);
    break;
  }
  return 0;
}

void ExerciseOpenCl() {
  int count = 0;
  for (cl_device_id device : AllDevices("libOpenCL.so.1")) {
    const std::string kernel = "self_test_" + std::to_string(count++);
    const bool is_cpu =
        (Info<cl_device_type>(cl.clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    Note(kProbeNotePrefix +
         Join({"opencl", DeviceIdentity(cl, device), kernel, std::to_string(kProbeLaunches),
               std::to_string(RunKernel(device, kernel)), is_cpu ? "cpu" : "other"},
              "\t"));
  }
}

}  // namespace xprof
