// The collector for Intel's ITT interface, which a program's stub loads through INTEL_LIBITTNOTIFY64.
// The layouts are those of ittnotify.h and ittnotify_config.h.
#include <pthread.h>
#include <sys/syscall.h>

#include <cstring>
#include <memory>

#include "target/inject/client/agent_link.h"
#include "target/inject/itt/tasks.h"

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

// One object for each name, for ever. Its lists only grow, so it needs no lock that a fork could leave taken.
template <typename Object>
class NameTable {
 public:
  Object* Intern(const char* name) {
    std::atomic<Node*>& list = lists_[std::hash<std::string_view>()(name) % kListCount];
    std::unique_ptr<Node> fresh;
    Node* first = list;
    for (;;) {
      for (Node* node = first; node != nullptr; node = node->next) {
        if (node->name == name) return &node->object;
      }
      if (!fresh) fresh = std::make_unique<Node>(Node{name});
      fresh->object.name = fresh->name.c_str();
      fresh->next = first;
      if (list.compare_exchange_strong(first, fresh.get())) return &fresh.release()->object;
    }
  }

 private:
  struct Node {
    std::string name;
    Object object;
    Node* next = nullptr;
  };
  static constexpr size_t kListCount = 1 << 14;

  std::atomic<Node*> lists_[kListCount];
};

// The interface's macros take null for something that is not traced.
template <typename Object>
Object* Named(const char* name) {
  static NameTable<Object> table;  // All zeros, so it has no guard.
  Object* object = nullptr;
  if (name != nullptr) EvenIfOff([&] { object = table.Intern(name); });
  return object;
}

void OnTaskBegin(const Domain* domain, Id /*own*/, Id /*parent*/, const StringHandle* name) {
  const bool has_domain = domain != nullptr && domain->name != nullptr;
  const bool has_name = name != nullptr && name->name != nullptr;
  BeginTask(has_domain ? domain->name : "", has_name ? name->name : "[Unnamed task]");
}

void OnTaskEnd(const Domain* /*domain*/) { EndTask(); }

// Apps do this from signal handlers. The request is too short to need the heap.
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
                                                  Offer("__itt_task_begin", OnTaskBegin),
                                                  Offer("__itt_task_end", OnTaskEnd),
                                                  Offer("__itt_thread_set_name", NameThread)};
  for (const ApiEntry* entry = stub->entries; entry->name != nullptr; ++entry) {
    *entry->slot = entry->fallback;
    for (const auto& [name, function] : offers) {
      if (IsTracing() && std::strcmp(entry->name, name) == 0) *entry->slot = function;
    }
  }
}
