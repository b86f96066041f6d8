// The callbacks that learn the names, builds, group sizes and code of Level Zero kernels.
#include <string>
#include <utility>

#include "gpu/level_zero/hooks.h"

namespace xprof::tracer {
namespace {

KernelBuild BuildOfModule(const ze_module_desc_t& module) {
  std::string code;
  if (module.pInputModule != nullptr)
    code.assign(reinterpret_cast<const char*>(module.pInputModule), module.inputSize);

  KernelBuild build;
  build.options = module.pBuildFlags != nullptr ? module.pBuildFlags : "";
  build.hash = ShortHash(code + build.options);
  return build;
}

std::vector<Label> ResourcesOfKernel(ze_kernel_handle_t kernel) {
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  if (level_zero_loader.zeKernelGetProperties(kernel, &properties) != ZE_RESULT_SUCCESS) return {};

  return {{label::kSimdWidth, std::to_string(properties.maxSubgroupSize)},
          {label::kPrivateMemory, std::to_string(properties.privateMemSize)},
          {label::kLocalMemory, std::to_string(properties.localMemSize)},
          {label::kSpillMemory, std::to_string(properties.spillMemSize)}};
}

// The driver has relocated this file to where the kernels are. It has not done so with the native binary, in
// which each kernel would get the lines of the first.
std::string DebugElfOf(ze_module_handle_t module) {
  constexpr auto kFormat = ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF;
  size_t size = 0;
  if (level_zero_loader.zetModuleGetDebugInfo(module, kFormat, &size, nullptr) != ZE_RESULT_SUCCESS)
    return {};

  std::string elf(size, '\0');
  auto* bytes = reinterpret_cast<uint8_t*>(elf.data());
  if (level_zero_loader.zetModuleGetDebugInfo(module, kFormat, &size, bytes) != ZE_RESULT_SUCCESS) return {};
  return elf;
}

void BeforeModuleCreate(LevelZeroState& /*state*/, ze_module_create_params_t& /*given*/) {
  BeginTimedCall(purpose::kBuild);
}

void AfterModuleCreate(LevelZeroState& state, ze_module_create_params_t& given, ze_result_t status) {
  EndTimedCall();
  if (status != ZE_RESULT_SUCCESS || !IsTracing()) return;

  state.modules[**given.pphModule] = {BuildOfModule(**given.pdesc)};
}

void BeforeModuleDestroy(LevelZeroState& state, ze_module_destroy_params_t& given) {
  state.modules.erase(*given.phModule);
}

void AfterKernelCreate(LevelZeroState& state, ze_kernel_create_params_t& given) {
  ze_kernel_handle_t handle = **given.pphKernel;

  LevelZeroKernel kernel;
  kernel.module = *given.phModule;
  kernel.description = KernelDescription((*given.pdesc)->pKernelName, state.modules[kernel.module].build);
  kernel.resources = ResourcesOfKernel(handle);
  state.kernels[handle] = std::move(kernel);
}

void BeforeKernelDestroy(LevelZeroState& state, ze_kernel_destroy_params_t& given) {
  state.kernels.erase(*given.phKernel);
}

void AfterSetGroupSize(LevelZeroState& state, ze_kernel_set_group_size_params_t& given) {
  state.kernels[*given.phKernel].group_size = {*given.pgroupSizeX, *given.pgroupSizeY, *given.pgroupSizeZ};
}

}  // namespace

void BeforeKernelRuns(LevelZeroState& state, const CommandList& list, ze_module_handle_t module) {
  if (!IsMeasuringGpus() || module == nullptr) return;
  const TimedDevice& device = *list.device;
  GpuMeter* meter = MeterOfDevice(level_zero_loader, list.context, device.handle, device.description);
  if (meter == nullptr) return;

  LevelZeroModule& known = state.modules[module];
  std::shared_ptr<ModuleInUse>& use = known.uses[device.handle];
  if (use == nullptr) use = UseModule(*meter, DescribeModule(DebugElfOf(module), known.build));
}

void AddModuleHooks(LevelZeroHooks& hooks) {
  hooks.push_back({"zeModuleCreate", Always<BeforeModuleCreate>, WithStatus<AfterModuleCreate>});
  hooks.push_back({"zeModuleDestroy", Always<BeforeModuleDestroy>, nullptr});
  hooks.push_back({"zeKernelCreate", nullptr, OnSuccess<AfterKernelCreate>});
  hooks.push_back({"zeKernelDestroy", Always<BeforeKernelDestroy>, nullptr});
  hooks.push_back({"zeKernelSetGroupSize", nullptr, OnSuccess<AfterSetGroupSize>});
}

}  // namespace xprof::tracer
