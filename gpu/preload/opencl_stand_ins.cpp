// The way into OpenCL loaders that are too old for layers. There, these stand-ins put our layer in front of
// the loader themselves. With a newer loader they only pass each call on.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <atomic>
#include <tuple>
#include <type_traits>

#include "gpu/common/opencl_calls.h"
#include "gpu/preload/stand_in.h"
#include "target/inject/abi/traced_apis.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {
namespace {

struct OpenClTables {
  cl_icd_dispatch loader;
  const cl_icd_dispatch* layer = nullptr;  // Ours, unless the loader has put it in place by itself.
};

struct OpenClSetUpLock {
  CheckedMutex mutex;
};

// The tables last for ever. They are published before the layer is set up, for the sake of calls from within
// that set-up.
std::atomic<OpenClTables*> opencl_tables = nullptr;
std::atomic<bool> is_opencl_set_up = false;

void SetUpLayer(OpenClTables& tables) {
  // At its first call, a loader that knows layers sets ours up. The layer then refuses to be set up again.
  cl_uint platform_count = 0;
  tables.loader.clGetPlatformIDs(0, nullptr, &platform_count);

  const auto init_layer = reinterpret_cast<pfn_clInitLayer>(FindTracerFunction(kOpenClEntryPoint));
  cl_uint entry_count = 0;
  if (init_layer != nullptr) init_layer(kDispatchEntryCount, &tables.loader, &entry_count, &tables.layer);
}

// Does nothing while the app has loaded no OpenCL.
void SetUpOpenCl() {
  // A runtime may call a stand-in while the loader starts it. That call gets no lock, and goes to the loader.
  const BoundedLock lock(PerProcess<OpenClSetUpLock>().mutex);
  if (!lock.is_held() || is_opencl_set_up) return;

  void* loader = FindLoaderWith("clGetPlatformIDs", kOpenClLoader);
  if (loader != nullptr) {
    const auto find = [loader](const char* name) { return dlsym(loader, name); };
    // A child that was forked in the middle of its parent's set-up has the tables already.
    if (opencl_tables == nullptr) opencl_tables = new OpenClTables{LookUpOpenClCalls(find)};
    SetUpLayer(*opencl_tables);
    is_opencl_set_up = true;
  }
  ClearLookUpError();
}

// Fails as OpenCL calls do: with a status, or with null and a status in the last argument, if that is the
// place for one.
template <typename Result, typename... Arguments>
Result FailAsMissing([[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    [[maybe_unused]] const auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
      if (last != nullptr) *last = CL_INVALID_OPERATION;
    }
    return nullptr;
  } else {
    return CL_INVALID_OPERATION;
  }
}

// The function to which the stand-in for this entry passes its call.
template <typename Function>
void* FunctionBehind(Function cl_icd_dispatch::*entry) {
  if (!is_opencl_set_up) RunEvenIfOff(SetUpOpenCl);
  const OpenClTables* tables = opencl_tables;

  Function function = FailAsMissing;
  if (tables != nullptr && tables->loader.*entry != nullptr) {
    function = tables->layer != nullptr ? tables->layer->*entry : tables->loader.*entry;
  }
  return reinterpret_cast<void*>(function);
}

}  // namespace
}  // namespace xprof::tracer

// One signature serves all stand-ins. Every argument of these calls is an integer or a pointer, so each
// stand-in passes on as many words as the longest call has. The real function ignores those that it lacks.
#define XPROF_WORD_PARAMETERS                                                                          \
  long w1, long w2, long w3, long w4, long w5, long w6, long w7, long w8, long w9, long w10, long w11, \
      long w12, long w13, long w14
#define XPROF_WORD_ARGUMENTS w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14

// It is exported under every version that a loader gives its functions.
#define XPROF_STAND_IN(name)                                                                  \
  extern "C" [[gnu::used]] long Xprof##name(XPROF_WORD_PARAMETERS) {                          \
    void* function = xprof::tracer::FunctionBehind(&cl_icd_dispatch::name);                   \
    return reinterpret_cast<long (*)(XPROF_WORD_PARAMETERS)>(function)(XPROF_WORD_ARGUMENTS); \
  }                                                                                           \
  XPROF_EXPORT_STAND_IN(name, "XPROF")                                                        \
  XPROF_EXPORT_STAND_IN(name, "OPENCL_1.0")                                                   \
  XPROF_EXPORT_STAND_IN(name, "OPENCL_1.1")                                                   \
  XPROF_EXPORT_STAND_IN(name, "OPENCL_1.2")                                                   \
  XPROF_EXPORT_STAND_IN(name, "OPENCL_2.0")                                                   \
  XPROF_EXPORT_STAND_IN(name, "OPENCL_2.1")
#define XPROF_STAND_IN_FOR_TRANSFER(name, ...) XPROF_STAND_IN(name)

XPROF_OPENCL_TRANSFERS(XPROF_STAND_IN_FOR_TRANSFER)
XPROF_OPENCL_HOOKS(XPROF_STAND_IN)
