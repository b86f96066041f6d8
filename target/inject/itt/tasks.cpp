#include "target/inject/itt/tasks.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstring>
#include <new>

#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/itt/task_sites.h"
#include "target/inject/itt/task_stack.h"

namespace xprof {
namespace tracer {
namespace {

// Each thread that marks tasks maps a page for one of these, and finds it through `thread_key`.
struct IttThread {
  uint32_t tid = 0;
  uint32_t tid_fork_generation = 0;  // In which `tid` holds.
  int destructor_calls = 0;
  IttTaskStack tasks;
};

IttSiteCache site_cache;
pthread_key_t thread_key;
bool has_thread_key = false;

// The app may end a task in a destructor of its own that runs after this one. So while tasks are open, the
// key is set again, and the C library calls this once more after the other destructors.
void FreeIttThread(void* memory) {
  auto* thread = static_cast<IttThread*>(memory);
  ++thread->destructor_calls;

  const bool can_be_called_again = thread->destructor_calls < PTHREAD_DESTRUCTOR_ITERATIONS;
  if (!thread->tasks.empty() && can_be_called_again) {
    pthread_setspecific(thread_key, thread);
  } else {
    munmap(thread, sizeof *thread);
  }
}

[[gnu::constructor]] void CreateThreadKey() {
  has_thread_key = pthread_key_create(&thread_key, FreeIttThread) == 0;
}

IttThread* FindIttThread() {
  return has_thread_key ? static_cast<IttThread*>(pthread_getspecific(thread_key)) : nullptr;
}

IttThread* CreateIttThread() {
  const InvisibleSystemCalls invisible;
  void* memory = MAP_FAILED;
  if (has_thread_key) {
    memory = mmap(/*addr=*/nullptr, sizeof(IttThread), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                  /*fd=*/-1, /*offset=*/0);
  }
  if (memory == MAP_FAILED) {
    TurnOff("there was no room for a thread's tasks");
    return nullptr;
  }

  auto* thread = new (memory) IttThread;
  pthread_setspecific(thread_key, thread);
  return thread;
}

uint32_t ThreadIdOf(IttThread& thread) {
  if (thread.tid_fork_generation != ForkGeneration()) {
    thread.tid = static_cast<uint32_t>(syscall(SYS_gettid));
    std::atomic_signal_fence(std::memory_order_release);  // A handler must not find the mark before the id.
    thread.tid_fork_generation = ForkGeneration();
  }
  return thread.tid;
}

uint32_t SiteOfTask(const char* domain, const char* name) {
  const uint32_t known_site = site_cache.Find(domain, name);
  if (known_site != kNoSite) return known_site;

  IttSiteRequest request;
  request.domain_bytes = static_cast<uint32_t>(std::strlen(domain));
  const uint32_t site = SendToAgent({EncodeRecord(request), domain, name});
  if (site == kNoSite) {
    CountUnrecorded();
  } else {
    site_cache.Add(domain, name, site);
  }
  return site;
}

}  // namespace

void BeginIttTask(const char* domain, const char* name) {
  if (!IsTracing()) return;
  IttThread* thread = FindIttThread();
  if (thread == nullptr) thread = CreateIttThread();
  if (thread == nullptr) return;

  OpenIttTask* task = thread->tasks.Push();
  if (task == nullptr) {
    CountUnrecorded();
    return;
  }
  task->site = SiteOfTask(domain, name);
  task->fork_generation = ForkGeneration();
  task->start_ns = NowNs();  // Last, so that a wait for the agent is not part of the task.
}

void EndIttTask() {
  if (!IsTracing()) return;
  IttThread* thread = FindIttThread();
  if (thread == nullptr) return;

  OpenIttTask task{};
  if (!thread->tasks.Pop(ForkGeneration(), task)) return;

  TraceEvent event;
  event.site = task.site;
  event.tid = ThreadIdOf(*thread);
  event.call_start_ns = task.start_ns;
  event.call_end_ns = NowNs();
  Publish(event);
}

}  // namespace tracer
}  // namespace xprof
