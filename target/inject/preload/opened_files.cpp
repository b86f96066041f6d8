// Tells the agent which .cl files the app opens, so that kernel source can be named after its file.
#include <dlfcn.h>

#include <atomic>
#include <cstring>

#include "target/inject/client/agent_link.h"

namespace xprof {
namespace tracer {
namespace {

bool IsKernelSource(const char* path) {
  if (path == nullptr) return false;
  const char* extension = std::strrchr(path, '.');
  if (extension == nullptr || std::strcmp(extension, ".cl") != 0) return false;

  const bool is_copy_made_by_pocl = std::strstr(path, "/tempfile_") != nullptr;
  return !is_copy_made_by_pocl;
}

// Like open itself, this is safe in a signal handler.
void ReportIfKernelSource(const char* path) {
  if (IsKernelSource(path)) SendToAgent({EncodeRecord(OpenedFileNotice()), path});
}

// Stands for all the functions below. None takes more than four arguments, each argument and result fits in a
// word, and the path is the first argument or the second.
using OpenFunction = long (*)(const char*, const char*, long, long);

OpenFunction FindRealFunction(const char* name, std::atomic<void*>& cache) {
  if (cache == nullptr) cache = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<OpenFunction>(cache.load());
}

}  // namespace
}  // namespace tracer
}  // namespace xprof

// Defines the C library's function `name`. Its name in C++ is another, which no header's declaration can
// contradict.
//
// dlsym is not safe in a signal handler. So the real function is looked up at load time, unless another
// library's constructor calls it before that.
#define XPROF_WATCH_OPENS(name, path_argument)                                                             \
  static std::atomic<void*> real_##name{nullptr};                                                          \
  [[gnu::constructor]] static void LookUp##name() { xprof::tracer::FindRealFunction(#name, real_##name); } \
  extern "C" long Xprof##name(const char* first, const char* second, long third,                           \
                              long fourth) __asm__(#name);                                                 \
  long Xprof##name(const char* first, const char* second, long third, long fourth) {                       \
    xprof::tracer::ReportIfKernelSource(path_argument);                                                    \
    return xprof::tracer::FindRealFunction(#name, real_##name)(first, second, third, fourth);              \
  }

XPROF_WATCH_OPENS(open, first)
XPROF_WATCH_OPENS(open64, first)
XPROF_WATCH_OPENS(fopen, first)
XPROF_WATCH_OPENS(fopen64, first)
XPROF_WATCH_OPENS(openat, second)
XPROF_WATCH_OPENS(openat64, second)
