// jit_caller: tells the profiler of a copy of its own loop, as the stub of Intel's JIT interface would, and
// runs that copy. The stub itself is at hand only for x86-64.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

// iJIT_Method_Load of jitprofiling.h.
struct Method {
  unsigned id;
  const char* name;
  void* address;
  unsigned size;
  unsigned line_count;
  void* lines;
  unsigned class_id;
  const char* class_file;
  const char* source_file;
};

KEEP void loop(long count) { SPIN(count); }

int main(void) {
  enum { kLoopBytes = 64, kMethodLoadFinished = 13 };
  void* tracer = dlopen(getenv("INTEL_JIT_PROFILER64"), RTLD_NOW);
  if (tracer == NULL) return 1;
  int (*initialize)(void) = dlsym(tracer, "Initialize");
  int (*notify)(int, void*) = dlsym(tracer, "NotifyEvent");

  char* copy = mmap(NULL, kLoopBytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, loop, kLoopBytes);
  __builtin___clear_cache(copy, copy + kLoopBytes);
  struct Method method = {.id = 1, .name = "copied loop", .address = copy, .size = kLoopBytes};
  initialize();
  notify(kMethodLoadFinished, &method);
  ((void (*)(long))copy)(10000000);
  return 0;
}
