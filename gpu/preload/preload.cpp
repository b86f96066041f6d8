// What has to be in the app from its start: the way into Level Zero, a stand-in for OpenCL loaders that are
// too old for layers, and a look at which .cl files are opened. Each function passes on to the real one.

#include <CL/cl_layer.h>

#include <cerrno>

#include "gpu/common/agent_link.h"
#include "gpu/common/opencl_calls.h"

namespace xprof {
namespace {

void* OpenTracer() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(OpenTracer), &self);
  const std::string path = self.dli_fname;
  return dlopen((path.substr(0, path.rfind('/') + 1) + kTracerFile).c_str(), RTLD_NOW);
}

// A plug-in's libraries are not in the global scope, though its calls come to us.
void* ScopeOf(const char* symbol, const char* library) {
  return dlsym(RTLD_NEXT, symbol) != nullptr ? RTLD_NEXT : dlopen(library, RTLD_LAZY);
}

const cl_icd_dispatch& OpenClCalls() {
  static const cl_icd_dispatch* const calls = [] {
    static const cl_icd_dispatch loader = ExportedOpenClCalls(ScopeOf("clGetPlatformIDs", "libOpenCL.so.1"));
    const cl_icd_dispatch* chosen = &loader;
    cl_uint count = 0;
    if (loader.clGetPlatformIDs != nullptr) loader.clGetPlatformIDs(0, nullptr, &count);
    // By now a loader that knows layers has set ours up, and it refuses to be set up again.
    void* tracer = IsTracing() ? OpenTracer() : nullptr;
    const auto init =
        tracer != nullptr ? reinterpret_cast<pfn_clInitLayer>(dlsym(tracer, "clInitLayer")) : nullptr;
    if (init != nullptr) init(sizeof loader / sizeof(void*), &loader, &count, &chosen);
    return chosen;
  }();
  return *calls;
}

template <typename... Arguments>
int InitLevelZero(const char* name, Arguments... arguments) {
  constexpr int kUninitialized = 0x78000001;
  const auto real = reinterpret_cast<int (*)(Arguments...)>(dlsym(ScopeOf(name, "libze_loader.so.1"), name));
  const int status = real != nullptr ? real(arguments...) : kUninitialized;
  void* tracer = status == 0 && IsTracing() ? OpenTracer() : nullptr;
  if (tracer != nullptr) reinterpret_cast<void (*)()>(dlsym(tracer, "XprofTraceLevelZero"))();
  return status;
}

void NoticeFile(const char* path) {
  const size_t size = path != nullptr ? std::strlen(path) : 0;
  if (size < 3 || std::strcmp(path + size - 3, ".cl") != 0 || std::strstr(path, "/tempfile_") != nullptr)
    return;
  const int saved_errno = errno;
  Guarded([&] { AskAgent(OpenedFileNotice{path}); });
  errno = saved_errno;
}

}  // namespace
}  // namespace xprof

// The table of calls is known only at the first call, and the arguments must reach it untouched. So each
// stand-in passes on as many words as the longest call has; all of them are integers or pointers.
#define XPROF_WORDS                                                                                       \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, \
      long n
#define XPROF_STAND_IN(name, ...)                                                                   \
  extern "C" long Xprof##name(XPROF_WORDS) __asm__(#name);                                          \
  long Xprof##name(XPROF_WORDS) {                                                                   \
    void* real = reinterpret_cast<void*>(xprof::OpenClCalls().name);                                \
    return reinterpret_cast<long (*)(XPROF_WORDS)>(real)(a, b, c, d, e, f, g, h, i, j, k, l, m, n); \
  }
#define XPROF_STAND_IN_PLAIN(name) XPROF_STAND_IN(name, )
XPROF_OPENCL_TRANSFERS(XPROF_STAND_IN)
XPROF_OPENCL_HOOKS(XPROF_STAND_IN_PLAIN)

extern "C" int zeInit(uint32_t flags) { return xprof::InitLevelZero("zeInit", flags); }
extern "C" int zeInitDrivers(uint32_t* count, void* drivers, void* description) {
  return xprof::InitLevelZero("zeInitDrivers", count, drivers, description);
}

// None of these takes more than four words.
#define XPROF_WATCH(name, path)                                                             \
  extern "C" long Xprof##name(const char* a, const char* b, long c, long d) __asm__(#name); \
  long Xprof##name(const char* a, const char* b, long c, long d) {                          \
    static std::atomic<void*> real = nullptr;                                               \
    if (real == nullptr) real = dlsym(RTLD_NEXT, #name);                                    \
    xprof::NoticeFile(path);                                                                \
    return reinterpret_cast<decltype(&Xprof##name)>(real.load())(a, b, c, d);               \
  }
XPROF_WATCH(open, a)
XPROF_WATCH(open64, a)
XPROF_WATCH(fopen, a)
XPROF_WATCH(fopen64, a)
XPROF_WATCH(openat, b)
XPROF_WATCH(openat64, b)
