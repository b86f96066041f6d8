#include "gpu/opencl/line_options.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "target/base/text.h"

namespace xprof {
namespace {

std::string LoaderPath() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(next.clGetPlatformIDs), &info);
  return info.dli_fname != nullptr && Contains(info.dli_fname, "OpenCL") ? info.dli_fname : "libOpenCL.so.1";
}

uint32_t TrialLimitSeconds() {
  constexpr uint32_t kUsualSeconds = 15;  // docs/inside-the-app.md states it.
  const char* text = std::getenv(kTrialLimitVariable);
  const long seconds = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  return seconds > 0 ? static_cast<uint32_t>(std::min<long>(seconds, INT32_MAX)) : kUsualSeconds;
}

}  // namespace

bool IsCpu(cl_device_id device) {
  return (Info<cl_device_type>(next.clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

LineRecipe RecipeFor(const std::vector<cl_device_id>& devices) {
  if (devices.empty() || !HasFlag(kTraceKernelLines)) return {};
  if (!std::all_of(devices.begin(), devices.end(), IsCpu))
    return {"", "Kernels that are built for a GPU or an accelerator have times, but no source lines."};
  auto* platform = Info<cl_platform_id>(next.clGetDeviceInfo, devices[0], CL_DEVICE_PLATFORM);
  const std::string name = InfoText(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const std::string version = InfoText(next.clGetDeviceInfo, devices[0], CL_DRIVER_VERSION);
  if (HasFlag(kTraceUnoptimized)) return {"-g -cl-opt-disable", "", devices[0]};
  if (name == "Portable Computing Language" && std::strtol(version.c_str(), nullptr, 10) < 4) {
    return {"", "PoCL " + version +
                    " has source lines only for unoptimised kernels, so kernels are reported by function. "
                    "-knob kernel-optimization=off gives lines, of slower code; PoCL 4.0 and later need no "
                    "such trade."};
  }
  return {StartsWith(name, "Intel") ? "-gline-tables-only" : "-g", "", devices[0]};
}

std::string CompilerTrouble(const std::string& verb) {
  return "The kernel compiler " + verb +
         " on a program when asked for line tables, so that program was built without them, and its "
         "kernels have no source lines. Another version of the runtime may not.";
}

std::string TryBuildElsewhere(const LineRecipe& recipe, TrialRequest trial) {
  char directory[PATH_MAX];
  trial.loader = LoaderPath();
  trial.device = DeviceIdentity(next, recipe.device);
  trial.working_dir = getcwd(directory, sizeof directory) != nullptr ? directory : "/";
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    trial.environment.emplace_back(*entry);
  trial.limit_seconds = TrialLimitSeconds();
  // The agent keeps the limit. Ours is for an agent that has failed.
  const uint64_t patience_ns = 2 * kSecond * trial.limit_seconds + kAgentPatienceNs;
  switch (static_cast<TrialOutcome>(SendToAgent({EncodeRecord(trial)}, nullptr, patience_ns))) {
    case TrialOutcome::kCrashes:
      return CompilerTrouble("crashes");
    case TrialOutcome::kFails:
      return CompilerTrouble("fails");
    case TrialOutcome::kHangs:
      return "The kernel compiler hangs or is slow when asked for line tables: a trial build was ended "
             "after " +
             std::to_string(trial.limit_seconds) +
             " s, for which the app waited. That program and later ones were built without line tables, and "
             "their "
             "kernels have no source lines. Allow a slow build more time with -env " +
             kTrialLimitVariable + "=N, or skip the trial with -knob kernel-lines=false.";
    default:
      return "";
  }
}

// Every OpenCL object starts with its runtime's own table of functions.
void AnnounceGeneratedCode(cl_device_id device) {
  const cl_icd_dispatch* runtime = *reinterpret_cast<cl_icd_dispatch**>(device);
  Dl_info info{};
  link_map* library = nullptr;
  if (dladdr1(reinterpret_cast<void*>(runtime->clBuildProgram), &info, reinterpret_cast<void**>(&library),
              RTLD_DL_LINKMAP) == 0)
    return;
  AskAgent(JitNotice{library->l_name, library->l_addr});
}

}  // namespace xprof
