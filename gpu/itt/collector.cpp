// The collector for Intel's ITT interface, which a program's stub loads through INTEL_LIBITTNOTIFY64.
// The layouts are those of ittnotify.h and ittnotify_config.h.
#include <pthread.h>
#include <sys/syscall.h>

#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "gpu/common/agent_link.h"
#include "gpu/common/events.h"

namespace xprof {
namespace {

struct ApiEntry {
  const char* name;
  void** slot;
  void* initializer;
  void* fallback;
  int group;
};

struct Stub {
  unsigned char magic[8];
  long versions_and_state[6];
  pthread_mutex_t mutex;
  void* library_and_handlers[3];
  const ApiEntry* entries;
};

struct Domain {
  int is_enabled = 1;
  const char* name = nullptr;
  void* reserved[4] = {};
};

struct StringHandle {
  const char* name = nullptr;
  void* reserved[4] = {};
};

struct Id {
  unsigned long long parts[3];
};

template <typename Object>
Object* Named(const char* name) {
  struct Table {
    std::mutex mutex;
    std::map<std::string, Object> objects;
  };
  if (name == nullptr) return nullptr;
  Table& table = Immortal<Table>();
  const std::lock_guard lock(table.mutex);
  auto& entry = *table.objects.try_emplace(name).first;
  entry.second.name = entry.first.c_str();
  return &entry.second;
}

// No destructor, since the app may end a task in one of its own.
constexpr size_t kMostNesting = 64;
thread_local TraceEvent open_tasks[kMostNesting];
thread_local size_t nesting = 0;

void BeginTask(const Domain* domain, Id /*own*/, Id /*parent*/, const StringHandle* name) {
  if (++nesting > kMostNesting) return;
  TraceEvent& event = open_tasks[nesting - 1] = {};
  Guarded([&] {
    event = BeginEvent(
        {"task", reinterpret_cast<uint64_t>(name), reinterpret_cast<uint64_t>(domain)},
        [&](SiteRequest& site) {
          site.is_span = true;
          site.task = name != nullptr ? name->name : "[Unnamed task]";
          site.labels = {{kSpanLabel, site.task}, {kDomainLabel, domain != nullptr ? domain->name : ""}};
        });
    event.call_start_ns = NowNs();
  });
}

void EndTask(const Domain* /*domain*/) {
  if (nesting == 0 || --nesting >= kMostNesting) return;
  open_tasks[nesting].call_end_ns = NowNs();
  Guarded([] { Publish(open_tasks[nesting]); });
}

template <bool IsPaused>
void SetPaused() {
  Guarded([] { AskAgent(PauseRecord{0, IsPaused}); });
}

void NameThread(const char* name) {
  Guarded([&] {
    AskAgent(
        ThreadNameRecord{NowNs(), static_cast<uint32_t>(syscall(SYS_gettid)), name != nullptr ? name : ""});
  });
}

template <typename Function>
std::pair<const char*, void*> Offer(const char* name, Function* function) {
  return {name, reinterpret_cast<void*>(function)};
}

}  // namespace
}  // namespace xprof

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __itt_api_init(const xprof::Stub* stub, int /*groups*/) {
  using namespace xprof;
  const std::pair<const char*, void*> offers[] = {Offer("__itt_pause", SetPaused<true>),
                                                  Offer("__itt_detach", SetPaused<true>),
                                                  Offer("__itt_resume", SetPaused<false>),
                                                  Offer("__itt_domain_create", Named<Domain>),
                                                  Offer("__itt_string_handle_create", Named<StringHandle>),
                                                  Offer("__itt_task_begin", BeginTask),
                                                  Offer("__itt_task_end", EndTask),
                                                  Offer("__itt_thread_set_name", NameThread)};
  for (const ApiEntry* entry = stub->entries; entry->name != nullptr; ++entry) {
    *entry->slot = entry->fallback;
    for (const auto& [name, function] : offers) {
      if (IsTracing() && std::strcmp(entry->name, name) == 0) *entry->slot = function;
    }
  }
}
