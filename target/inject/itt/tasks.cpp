#include "target/inject/itt/tasks.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <climits>
#include <cstring>
#include <new>

#include "target/inject/client/sites.h"
#include "target/inject/client/forks.h"

namespace xprof {
namespace {

// Remembers the agent's site for each pair of names. Each entry is one word, part of the pair's hash above
// the site, so it is always whole. One that is pushed out is only asked for again.
class TaskSites {
 public:
  uint32_t SiteOf(const char* domain, const char* name) {
    const uint64_t hash = Mix(Mix(1, reinterpret_cast<uint64_t>(domain)), reinterpret_cast<uint64_t>(name));
    const uint64_t tag = hash & ~kSiteMask;
    std::atomic<uint64_t>* entry = nullptr;
    for (uint64_t probe = 0; probe < kMaxProbes; ++probe) {
      entry = &entries_[(hash + probe) % kEntryCount];
      const uint64_t word = entry->load(std::memory_order_relaxed);
      if (word == 0) break;
      if ((word & ~kSiteMask) == tag) return static_cast<uint32_t>(word & kSiteMask);
    }
    const SpanSiteRequest request{static_cast<uint32_t>(std::strlen(domain))};
    const uint32_t site = SendToAgent({EncodeRecord(request), domain, name});
    if (site == 0) {
      CountUnrecorded();
    } else {
      entry->store(tag | site, std::memory_order_relaxed);
    }
    return site;
  }

 private:
  static constexpr uint64_t kSiteMask = 2 * kMaxTraceSites - 1;
  static constexpr uint64_t kEntryCount = 1 << 17;
  static constexpr uint64_t kMaxProbes = 16;

  std::atomic<uint64_t> entries_[kEntryCount];
};

struct OpenTask {
  uint32_t site;
  uint32_t generation;
  uint64_t start_ns;
};

// One page for each thread. A signal handler's tasks go on top of those that it has interrupted.
struct ThreadTasks {
  static constexpr size_t kMaxNesting = 250;

  uint32_t tid = 0;
  uint32_t tid_generation = 0;
  int destructor_calls = 0;
  std::atomic<size_t> nesting = 0;
  OpenTask open[kMaxNesting];
};

TaskSites task_sites;
pthread_key_t tasks_key;
bool has_tasks_key = false;

// The app may end a task in a destructor of its own that runs after this one, so open tasks get more rounds.
void FreeThreadTasks(void* memory) {
  auto* tasks = static_cast<ThreadTasks*>(memory);
  ++tasks->destructor_calls;
  if (tasks->nesting > 0 && tasks->destructor_calls < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(tasks_key, tasks);
  } else {
    munmap(tasks, sizeof *tasks);
  }
}

[[gnu::constructor]] void CreateTasksKey() {
  has_tasks_key = pthread_key_create(&tasks_key, FreeThreadTasks) == 0;
}

ThreadTasks* FindThreadTasks() {
  return has_tasks_key ? static_cast<ThreadTasks*>(pthread_getspecific(tasks_key)) : nullptr;
}

ThreadTasks* CreateThreadTasks() {
  const InvisibleCalls invisible;
  void* memory = MAP_FAILED;
  if (has_tasks_key)
    memory = mmap(nullptr, sizeof(ThreadTasks), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    TurnOff("there was no room for a thread's tasks");
    return nullptr;
  }
  auto* tasks = new (memory) ThreadTasks;
  pthread_setspecific(tasks_key, tasks);
  return tasks;
}

uint32_t ThreadIdOf(ThreadTasks& tasks) {
  if (tasks.tid_generation != ForkGeneration()) {
    tasks.tid = static_cast<uint32_t>(syscall(SYS_gettid));
    std::atomic_signal_fence(std::memory_order_release);
    tasks.tid_generation = ForkGeneration();
  }
  return tasks.tid;
}

}  // namespace

void BeginTask(const char* domain, const char* name) {
  if (!IsTracing()) return;
  ThreadTasks* tasks = FindThreadTasks();
  if (tasks == nullptr) tasks = CreateThreadTasks();
  if (tasks == nullptr) return;
  const size_t level = tasks->nesting++;
  if (level >= ThreadTasks::kMaxNesting) return CountUnrecorded();
  const uint32_t site = task_sites.SiteOf(domain, name);
  tasks->open[level] = {site, ForkGeneration(), NowNs()};
}

void EndTask() {
  ThreadTasks* tasks = IsTracing() ? FindThreadTasks() : nullptr;
  if (tasks == nullptr || tasks->nesting == 0) return;
  const size_t level = tasks->nesting - 1;
  const OpenTask task = level < ThreadTasks::kMaxNesting ? tasks->open[level] : OpenTask();
  --tasks->nesting;  // Only now, since a signal handler may use the place from here on.
  // A task that was open at a fork is the parent's, which counts it.
  if (task.generation == ForkGeneration()) Publish({task.site, ThreadIdOf(*tasks), task.start_ns, NowNs()});
}

}  // namespace xprof
