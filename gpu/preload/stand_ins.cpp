// The way into Level Zero, and into OpenCL loaders that are too old for layers. Each stand-in passes on to
// the real function.
//
// An app that looks for one of these functions must get the answer that it gets without us. So each is
// exported under hidden symbol versions only (name@VERSION, not name@@VERSION). glibc binds a reference to
// such a symbol if it asks for that version, or asks for none and the version is the library's first. dlsym
// never finds it.
#include <CL/cl_layer.h>
#include <link.h>

#include <tuple>

#include "gpu/common/level_zero_calls.h"
#include "gpu/common/opencl_calls.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"

namespace xprof {
namespace {

// Null when tracing is off.
void* TracerFunction(const char* name) {
  Dl_info self{};
  if (!IsTracing() || dladdr(reinterpret_cast<void*>(TracerFunction), &self) == 0) return nullptr;
  const std::string path = self.dli_fname;
  void* tracer = dlopen((path.substr(0, path.rfind('/') + 1) + kTracerFile).c_str(), RTLD_NOW);
  return tracer != nullptr ? dlsym(tracer, name) : nullptr;
}

// What to give dlsym for the real `symbol`; null if the app has loaded no library that has it. A plug-in's
// libraries are not in the global scope, though its calls come to us, and a bundled loader may have any name.
void* ScopeOf(const char* symbol, const char* usual_library) {
  if (dlsym(RTLD_NEXT, symbol) != nullptr) return RTLD_NEXT;
  std::vector<std::string> libraries = {usual_library};
  const auto add = [](dl_phdr_info* info, size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &libraries);
  for (const std::string& name : libraries) {
    void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (dlsym(library, symbol) != nullptr) return library;
    dlclose(library);
  }
  return nullptr;
}

// Our look-ups must leave no error for the app to find.
void ForgetLookUpErrors() { (void)dlerror(); }

struct OpenClTables {
  cl_icd_dispatch loader;
  const cl_icd_dispatch* layer = nullptr;  // Ours, if the loader has not put it in place by itself.
};

struct OpenClSetUp {
  CheckedMutex mutex;
};

// Returns null while the app has loaded no OpenCL. The tables last for ever.
const OpenClTables* SetUpOpenCl() {
  static std::atomic<OpenClTables*> found = nullptr;
  static std::atomic<bool> is_complete = false;
  if (is_complete) return found;
  // A runtime may call a stand-in while the loader starts it. That call gets no lock, and goes to the loader.
  const BoundedLock lock(PerProcess<OpenClSetUp>().mutex);
  if (!lock || is_complete) return found;
  void* scope = ScopeOf("clGetPlatformIDs", "libOpenCL.so.1");
  if (scope != nullptr) {
    const auto find = [&](const char* name) { return dlsym(scope, name); };
    if (found == nullptr) found = new OpenClTables{LookUpOpenClCalls(find)};
    OpenClTables& tables = *found;
    cl_uint count = 0;
    tables.loader.clGetPlatformIDs(0, nullptr, &count);
    // By now a loader that knows layers has set ours up, and it refuses to be set up again.
    if (const auto init = reinterpret_cast<pfn_clInitLayer>(TracerFunction("clInitLayer")))
      init(sizeof tables.loader / sizeof(void*), &tables.loader, &count, &tables.layer);
    is_complete = true;
  }
  ForgetLookUpErrors();
  return found;
}

// Fails as OpenCL calls do: with a status, or with null and a status in the last argument.
template <typename Result, typename... Arguments>
Result MissingOpenClCall([[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    cl_int* status = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if (status != nullptr) *status = CL_INVALID_OPERATION;
    return nullptr;
  } else {
    return CL_INVALID_OPERATION;
  }
}

template <typename Function>
void* OpenClCall(Function cl_icd_dispatch::*entry) {
  const OpenClTables* tables = SetUpOpenCl();
  Function function = MissingOpenClCall;
  if (tables != nullptr && tables->loader.*entry != nullptr)
    function = tables->layer != nullptr ? tables->layer->*entry : tables->loader.*entry;
  return reinterpret_cast<void*>(function);
}

// The tracer can join once such a call has succeeded.
template <typename... Arguments>
int StartLevelZero(const char* name, Arguments... arguments) {
  void* scope = ScopeOf(name, kLevelZeroLoader);
  int status = ZE_RESULT_ERROR_UNINITIALIZED;
  if (scope != nullptr) status = reinterpret_cast<int (*)(Arguments...)>(dlsym(scope, name))(arguments...);
  void* attach = status == ZE_RESULT_SUCCESS ? TracerFunction("XprofTraceLevelZero") : nullptr;
  if (attach != nullptr) reinterpret_cast<void (*)()>(attach)();
  ForgetLookUpErrors();
  return status;
}

}  // namespace
}  // namespace xprof

// Exports the function Xprof<name> as name@version. Older assemblers need an alias for each version.
#define XPROF_EXPORT(name, version)                      \
  __asm__(".globl Xprof" #name "." version               \
          "\n"                                           \
          ".set Xprof" #name "." version ", Xprof" #name \
          "\n"                                           \
          ".symver Xprof" #name "." version ", " #name "@" version);

// The table of calls is known only at the first call, and the arguments must reach it untouched. So each
// stand-in passes on as many words as the longest call has; all of them are integers or pointers.
#define XPROF_WORDS                                                                                       \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, \
      long n
#define XPROF_STAND_IN(name, ...)                                                                   \
  extern "C" [[gnu::used]] long Xprof##name(XPROF_WORDS) {                                          \
    void* real = xprof::OpenClCall(&cl_icd_dispatch::name);                                         \
    return reinterpret_cast<long (*)(XPROF_WORDS)>(real)(a, b, c, d, e, f, g, h, i, j, k, l, m, n); \
  }                                                                                                 \
  XPROF_EXPORT(name, "XPROF")                                                                       \
  XPROF_EXPORT(name, "OPENCL_1.0")                                                                  \
  XPROF_EXPORT(name, "OPENCL_1.1")                                                                  \
  XPROF_EXPORT(name, "OPENCL_1.2")                                                                  \
  XPROF_EXPORT(name, "OPENCL_2.0")                                                                  \
  XPROF_EXPORT(name, "OPENCL_2.1")
#define XPROF_STAND_IN_PLAIN(name) XPROF_STAND_IN(name, )
XPROF_OPENCL_TRANSFERS(XPROF_STAND_IN)
XPROF_OPENCL_HOOKS(XPROF_STAND_IN_PLAIN)

extern "C" int XprofzeInit(uint32_t flags) { return xprof::StartLevelZero("zeInit", flags); }
XPROF_EXPORT(zeInit, "XPROF")

extern "C" int XprofzeInitDrivers(uint32_t* count, void* drivers, void* description) {
  return xprof::StartLevelZero("zeInitDrivers", count, drivers, description);
}
XPROF_EXPORT(zeInitDrivers, "XPROF")

// For an app that has called a zeInit from dlsym. All that is traced happens within a context.
extern "C" int XprofzeContextCreate(void* driver, const void* description, void* context) {
  return xprof::StartLevelZero("zeContextCreate", driver, description, context);
}
XPROF_EXPORT(zeContextCreate, "XPROF")
