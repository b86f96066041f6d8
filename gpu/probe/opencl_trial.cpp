// The probe program's end of a trial build (see target/inject/abi/trial.h).
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "gpu/common/opencl_info.h"
#include "gpu/common/site_labels.h"
#include "gpu/probe/opencl_runtime.h"
#include "gpu/probe/probe.h"
#include "target/base/posix.h"
#include "target/inject/abi/trial.h"

namespace xprof::tracer {
namespace {

// PoCL generates machine code only when it is asked for this, or at the first launch.
void GenerateCode(const OpenClRuntime& runtime, cl_program program) {
  QueryList<size_t>(runtime.api().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
}

// Only a crash or a hang counts. The link may well fail, for lack of the app's other programs.
void TryLink(const OpenClRuntime& runtime, cl_context context, cl_program compiled,
             const std::string& options) {
  cl_int status = CL_SUCCESS;
  cl_program linked =
      runtime.api().clLinkProgram(context, /*num_devices=*/0, /*device_list=*/nullptr, options.c_str(),
                                  /*num_input_programs=*/1, &compiled, /*pfn_notify=*/nullptr,
                                  /*user_data=*/nullptr, &status);
  if (status == CL_SUCCESS) GenerateCode(runtime, linked);
}

cl_program ProgramOfTrial(const OpenClRuntime& runtime, cl_context context, const TrialRequest& trial) {
  if (!trial.is_spirv) return runtime.CreateProgram(context, trial.source);
  return runtime.api().clCreateProgramWithIL(context, trial.source.data(), trial.source.size(),
                                             /*errcode_ret=*/nullptr);
}

bool CompilesWithHeaders(const OpenClRuntime& runtime, cl_context context, const TrialRequest& trial) {
  std::vector<cl_program> headers;
  std::vector<const char*> names;
  for (const KernelHeader& header : trial.headers) {
    names.push_back(header.name.c_str());
    headers.push_back(runtime.CreateProgram(context, header.source));
  }

  // OpenCL wants null for an empty list, which is what a vector gives that has never held anything.
  cl_program program = ProgramOfTrial(runtime, context, trial);
  const cl_int status = runtime.api().clCompileProgram(
      program, /*num_devices=*/0, /*device_list=*/nullptr, trial.options.c_str(),
      static_cast<cl_uint>(headers.size()), headers.data(), names.data(), /*pfn_notify=*/nullptr,
      /*user_data=*/nullptr);
  if (status == CL_SUCCESS && !trial.link_options.empty())
    TryLink(runtime, context, program, trial.link_options);
  return status == CL_SUCCESS;
}

bool PassesTrial(const OpenClRuntime& runtime, cl_context context, const TrialRequest& trial) {
  if (trial.only_compiles) return CompilesWithHeaders(runtime, context, trial);

  cl_program program = runtime.BuildProgram(ProgramOfTrial(runtime, context, trial), trial.options);
  if (program == nullptr) return false;
  GenerateCode(runtime, program);
  return true;
}

// NOLINTBEGIN(concurrency-mt-unsafe): no runtime has started a thread yet.
std::string UsersCacheDirectory() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr) return cache;

  const char* home = std::getenv("HOME");
  return std::string(home != nullptr ? home : "/nonexistent") + "/.cache";
}
// NOLINTEND(concurrency-mt-unsafe)

// If it cannot be made, trials are merely not remembered.
std::string MakeDirectoryOfPasses() {
  const std::string cache = UsersCacheDirectory();
  std::string passes = cache + "/xprof/trials";
  for (const std::string& directory : {cache, cache + "/xprof", passes}) mkdir(directory.c_str(), S_IRWXU);
  return passes;
}

// The name of an empty file, which says that this very build has passed before.
std::string NameOfPass(const TrialRequest& trial) {
  std::string sources = trial.only_compiles ? "compile\n" + trial.source : trial.source;
  for (const KernelHeader& header : trial.headers) sources += header.name + header.source;
  return ShortHash(sources) + ShortHash(trial.device + trial.options + trial.link_options);
}

void RememberPass(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR));
}

// Null if there is no such device.
cl_context ContextOfTrial(const OpenClRuntime& runtime, const TrialRequest& trial) {
  for (cl_device_id device : runtime.devices()) {
    if (RuntimeAndDeviceName(runtime.api(), device) == trial.device) return runtime.CreateContext(device);
  }
  return nullptr;
}

}  // namespace

int RunTrial() {
  // Compilers print, so the agent's pipe moves to a descriptor that they do not know.
  const int progress_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const auto report = [progress_fd](TrialProgress progress) {
    return WriteAll(progress_fd, &progress, sizeof progress);
  };

  TrialRequest trial;
  if (!DecodeRecord(ReadToEnd(STDIN_FILENO, SIZE_MAX), trial)) return EXIT_FAILURE;

  const std::string path_of_pass = MakeDirectoryOfPasses() + "/" + NameOfPass(trial);
  if (access(path_of_pass.c_str(), F_OK) == 0)
    return report(TrialProgress::kBuilt) ? EXIT_SUCCESS : EXIT_FAILURE;

  const OpenClRuntime runtime(trial.loader);
  cl_context context = ContextOfTrial(runtime, trial);
  if (context == nullptr) return EXIT_SUCCESS;  // With no progress at all, the agent takes it as not tried.

  report(TrialProgress::kStarted);
  const bool has_passed = PassesTrial(runtime, context, trial);
  if (has_passed) RememberPass(path_of_pass);
  report(has_passed ? TrialProgress::kBuilt : TrialProgress::kFailed);
  return EXIT_SUCCESS;
}

}  // namespace xprof::tracer
