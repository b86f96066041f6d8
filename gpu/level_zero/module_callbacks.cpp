// The callbacks that learn the names, builds and group sizes of Level Zero kernels.
#include <string>
#include <utility>

#include "gpu/level_zero/tracer.h"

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

void BeforeModuleCreate(LevelZeroState& /*state*/, ze_module_create_params_t& /*given*/) {
  BeginTimedCall("zeModuleCreate", purpose::kBuild);
}

void AfterModuleCreate(LevelZeroState& state, ze_module_create_params_t& given, ze_result_t status) {
  EndTimedCall();
  if (status != ZE_RESULT_SUCCESS || !IsTracing()) return;

  state.builds[**given.pphModule] = BuildOfModule(**given.pdesc);
  SendNote(Severity::kNote, "Level Zero kernels have times, but no source lines.");
}

void AfterKernelCreate(LevelZeroState& state, ze_kernel_create_params_t& given) {
  ze_kernel_handle_t handle = **given.pphKernel;

  LevelZeroKernel kernel;
  kernel.description = KernelDescription((*given.pdesc)->pKernelName, state.builds[*given.phModule]);
  kernel.resources = ResourcesOfKernel(handle);
  state.kernels[handle] = std::move(kernel);
}

void AfterSetGroupSize(LevelZeroState& state, ze_kernel_set_group_size_params_t& given) {
  state.kernels[*given.phKernel].group_size = {*given.pgroupSizeX, *given.pgroupSizeY, *given.pgroupSizeZ};
}

}  // namespace

void HookModules(ze_callbacks_t& prologues, ze_callbacks_t& epilogues) {
  prologues.Module.pfnCreateCb = Prologue<BeforeModuleCreate>;
  epilogues.Module.pfnCreateCb = Epilogue<AfterModuleCreate>;
  epilogues.Kernel.pfnCreateCb = EpilogueOfSuccess<AfterKernelCreate>;
  epilogues.Kernel.pfnSetGroupSizeCb = EpilogueOfSuccess<AfterSetGroupSize>;
}

}  // namespace xprof::tracer
