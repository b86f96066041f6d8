#include "target/inject/itt/collector.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "target/inject/client/agent_link.h"
#include "target/inject/itt/name_table.h"
#include "target/inject/itt/tasks.h"

namespace xprof {
namespace tracer {
namespace {

// Makes a domain or a string handle. The interface's macros take null for something that is not traced.
template <typename Object>
Object* CreateNamed(const char* name) {
  static IttNameTable<Object> table;
  if (name == nullptr) return nullptr;

  Object* object = nullptr;
  RunEvenIfOff([&] { object = table.Intern(name); });
  return object;
}

void OnTaskBegin(const IttDomain* domain, IttId /*task_id*/, IttId /*parent_id*/,
                 const IttStringHandle* name) {
  const bool has_domain = domain != nullptr && domain->name != nullptr;
  const bool has_name = name != nullptr && name->name != nullptr;
  BeginIttTask(has_domain ? domain->name : "", has_name ? name->name : "[Unnamed task]");
}

void OnTaskEnd(const IttDomain* /*domain*/) { EndIttTask(); }

// Apps pause and resume from signal handlers. The request is short enough not to need the heap.
void RequestPause(bool is_paused) {
  PauseRecord request;
  request.is_paused = is_paused;
  RunIfTracing([&] { AskAgent(request); });
}

void OnPause() { RequestPause(/*is_paused=*/true); }

void OnResume() { RequestPause(/*is_paused=*/false); }

void OnThreadName(const char* name) {
  RunIfTracing([&] {
    ThreadNameRecord record;
    record.time_ns = NowNs();
    record.tid = static_cast<uint32_t>(syscall(SYS_gettid));
    record.name = name != nullptr ? name : "";
    AskAgent(record);
  });
}

// Null for a function of the interface that we do not collect.
void* CollectorFunction(const char* name) {
  struct NamedFunction {
    const char* name;
    void* address;
  };
  const NamedFunction functions[] = {
      {"__itt_pause", reinterpret_cast<void*>(OnPause)},
      {"__itt_detach", reinterpret_cast<void*>(OnPause)},
      {"__itt_resume", reinterpret_cast<void*>(OnResume)},
      {"__itt_domain_create", reinterpret_cast<void*>(CreateNamed<IttDomain>)},
      {"__itt_string_handle_create", reinterpret_cast<void*>(CreateNamed<IttStringHandle>)},
      {"__itt_task_begin", reinterpret_cast<void*>(OnTaskBegin)},
      {"__itt_task_end", reinterpret_cast<void*>(OnTaskEnd)},
      {"__itt_thread_set_name", reinterpret_cast<void*>(OnThreadName)},
  };

  for (const NamedFunction& function : functions) {
    if (std::strcmp(function.name, name) == 0) return function.address;
  }
  return nullptr;
}

}  // namespace

void ConnectIttStub(const IttStub& stub) {
  for (const IttFunction* function = stub.functions; function->name != nullptr; ++function) {
    void* ours = CollectorFunction(function->name);
    *function->pointer = ours != nullptr ? ours : function->fallback;
  }
}

void DisconnectIttStub(const IttStub& stub) {
  for (const IttFunction* function = stub.functions; function->name != nullptr; ++function) {
    *function->pointer = function->fallback;
  }
}

}  // namespace tracer
}  // namespace xprof

// Each stub in the process calls this once, within the first ITT call that reaches it.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the interface sets the name.
extern "C" void __itt_api_init(const xprof::tracer::IttStub* stub, int /*groups*/) {
  if (xprof::tracer::IsTracing()) {
    xprof::tracer::ConnectIttStub(*stub);
  } else {
    xprof::tracer::DisconnectIttStub(*stub);
  }
}
