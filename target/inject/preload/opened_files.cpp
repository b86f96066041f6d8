// Tells the agent which .cl files the app opens, so that kernel source can be named after its file.
#include <dlfcn.h>

#include "target/inject/client/agent_link.h"

namespace xprof {
namespace {

// Like open itself, this is safe in a signal handler.
void NoticeFile(const char* path) {
  constexpr std::string_view kSuffix = ".cl";
  const std::string_view name = path != nullptr ? path : "";
  const bool is_source =
      name.size() >= kSuffix.size() && name.substr(name.size() - kSuffix.size()) == kSuffix;
  const bool is_pocls_copy = is_source && name.find("/tempfile_") != std::string_view::npos;
  if (is_source && !is_pocls_copy) SendToAgent({EncodeRecord(OpenedFileNotice()), name});
}

}  // namespace
}  // namespace xprof

// None of these takes more than four words. dlsym is not safe in a signal handler, so the real function is
// looked up at load time, unless another library's constructor needs it before that.
#define XPROF_WATCH(name, path)                                                             \
  extern "C" long Xprof##name(const char* a, const char* b, long c, long d) __asm__(#name); \
  [[gnu::constructor]] static void* Real##name() {                                          \
    static std::atomic<void*> real = nullptr;                                               \
    if (real == nullptr) real = dlsym(RTLD_NEXT, #name);                                    \
    return real;                                                                            \
  }                                                                                         \
  long Xprof##name(const char* a, const char* b, long c, long d) {                          \
    xprof::NoticeFile(path);                                                                \
    return reinterpret_cast<decltype(&Xprof##name)>(Real##name())(a, b, c, d);              \
  }
XPROF_WATCH(open, a)
XPROF_WATCH(open64, a)
XPROF_WATCH(fopen, a)
XPROF_WATCH(fopen64, a)
XPROF_WATCH(openat, b)
XPROF_WATCH(openat64, b)
