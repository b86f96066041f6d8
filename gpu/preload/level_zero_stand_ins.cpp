// The way into Level Zero. Its loader has no variable that loads a tracer, and takes one only once it has
// been initialised. So these stand-ins attach the tracer after the calls that initialise it.
#include <dlfcn.h>

#include <cstdint>

#include "gpu/common/level_zero_calls.h"
#include "gpu/preload/stand_in.h"
#include "target/inject/abi/traced_apis.h"

namespace xprof::tracer {
namespace {

void AttachLevelZeroTracer() {
  const auto attach = reinterpret_cast<void (*)()>(FindTracerFunction(kLevelZeroEntryPoint));
  if (attach != nullptr) attach();
}

template <typename... Arguments>
ze_result_t CallAndAttach(const char* name, Arguments... arguments) {
  ze_result_t status = ZE_RESULT_ERROR_UNINITIALIZED;
  void* loader = FindLoaderWith(name, kLevelZeroLoader);
  if (loader != nullptr) {
    const auto real_function = reinterpret_cast<ze_result_t (*)(Arguments...)>(dlsym(loader, name));
    status = real_function(arguments...);
  }

  if (status == ZE_RESULT_SUCCESS) AttachLevelZeroTracer();
  ClearLookUpError();
  return status;
}

}  // namespace
}  // namespace xprof::tracer

extern "C" ze_result_t XprofzeInit(uint32_t flags) { return xprof::tracer::CallAndAttach("zeInit", flags); }
XPROF_EXPORT_STAND_IN(zeInit, "XPROF")

extern "C" ze_result_t XprofzeInitDrivers(uint32_t* count, void* drivers, void* description) {
  return xprof::tracer::CallAndAttach("zeInitDrivers", count, drivers, description);
}
XPROF_EXPORT_STAND_IN(zeInitDrivers, "XPROF")

// SYCL and others open the loader with dlopen, and get every function through dlsym. But the loader calls
// this function of its own through its PLT, in either call that initialises it, just when it can first take a
// tracer. Loaders 1.20 and 1.32 do; 1.8 does not.
extern "C" ze_result_t XprofzelLoaderTracingLayerInit(void* table) {
  return xprof::tracer::CallAndAttach("zelLoaderTracingLayerInit", table);
}
XPROF_EXPORT_STAND_IN(zelLoaderTracingLayerInit, "XPROF")

// With such an old loader, this is for an app that has got its zeInit from dlsym. All that is traced happens
// within a context.
extern "C" ze_result_t XprofzeContextCreate(void* driver, const void* description, void* context) {
  return xprof::tracer::CallAndAttach("zeContextCreate", driver, description, context);
}
XPROF_EXPORT_STAND_IN(zeContextCreate, "XPROF")
