// The structures of Intel's ITT and JIT profiling interfaces, whose headers no distribution packages. A
// program that uses these interfaces links a small stub, which loads a collector and passes it these
// structures. Each comment names the original. tests/workloads/itt_layout.cpp compares them with Intel's
// public headers.
#pragma once

#include <pthread.h>

namespace xprof {
namespace tracer {

// __itt_api_info of ittnotify_config.h: one function of the interface.
struct IttFunction {
  const char* name;  // Null ends the list.
  void** pointer;    // What the program's macros call. The collector sets it.
  void* initializer;
  void* fallback;  // What the pointer is to hold when the collector lacks the function.
  int group;
};

// The start of __itt_global of ittnotify_config.h: the state of one stub.
struct IttStub {
  unsigned char magic[8];
  unsigned long version_major;
  unsigned long version_minor;
  unsigned long version_build;
  long is_api_initialized;
  long is_mutex_initialized;
  long atomic_counter;
  pthread_mutex_t mutex;
  void* library;
  void* error_handler;
  const char** library_path;
  const IttFunction* functions;
};

// __itt_domain. The program's macros skip every call whose domain is not enabled.
struct IttDomain {
  int is_enabled = 1;
  const char* name = nullptr;
  void* wide_name = nullptr;
  int reserved_number = 0;
  void* reserved_pointer = nullptr;
  IttDomain* next = nullptr;
};

// __itt_string_handle.
struct IttStringHandle {
  const char* name = nullptr;
  void* wide_name = nullptr;
  int reserved_number = 0;
  void* reserved_pointer = nullptr;
  IttStringHandle* next = nullptr;
};

// __itt_id, which is passed by value.
struct IttId {
  unsigned long long parts[3];
};

// The values of iJIT_JVM_EVENT that announce code.
enum JitEvent : int {
  kJitMethodLoad = 13,    // With a JitMethodV1.
  kJitMethodUpdate = 15,  // Likewise.
  kJitMethodLoadV2 = 21,  // With a JitMethodV2.
  kJitMethodLoadV3 = 22,  // With a structure that starts like JitMethodV2.
};

// iJIT_IsProfilingActiveFlags.
enum JitProfilerState : int { kJitNothingRunning = 0, kJitSamplingOn = 1 };

// LineNumberInfo. The line's code starts where that of the entry before ends.
struct JitLine {
  unsigned end_offset;
  unsigned line;
};

// iJIT_Method_Load.
struct JitMethodV1 {
  unsigned id;
  const char* name;
  const void* address;
  unsigned size;
  unsigned line_count;
  const JitLine* lines;
  unsigned class_id;
  const char* class_file;
  const char* source_file;
};

// iJIT_Method_Load_V2.
struct JitMethodV2 {
  unsigned id;
  const char* name;
  const void* address;
  unsigned size;
  unsigned line_count;
  const JitLine* lines;
  const char* class_file;
  const char* source_file;
  const char* module;
};

}  // namespace tracer
}  // namespace xprof
