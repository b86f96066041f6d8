#include "target/inject/client/sites.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "target/base/flat_map.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/per_thread.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/client/stack_walker.h"

namespace xprof {
namespace tracer {
namespace {

// Bounds the memory of the app and of the agent. docs/accelerators.md states it.
constexpr size_t kMaxDetailedSites = 50000;

// The ids of this process's sites, by hash. Any thread may use it.
class SiteIds {
 public:
  // kNoSite for a site that is new.
  uint32_t Find(uint64_t hash) {
    const BoundedLock lock(mutex_);
    if (!lock.is_held()) {
      TurnOffForLackOfLock();
      return kNoSite;
    }
    const uint32_t* id = ids_.Find(KeyOf(hash));
    return id != nullptr ? *id : kNoSite;
  }

  void Add(uint64_t hash, uint32_t id) {
    const BoundedLock lock(mutex_);
    if (!lock.is_held()) {
      TurnOffForLackOfLock();
      return;
    }
    ids_.Insert(KeyOf(hash)).first = id;
    is_full_ = ids_.size() >= kMaxDetailedSites;
  }

  bool is_full() const { return is_full_; }

 private:
  // The map cannot store the key that has all bits set.
  static uint64_t KeyOf(uint64_t hash) { return hash >> 1; }

  CheckedMutex mutex_;
  FlatMap<uint32_t> ids_;
  std::atomic<bool> is_full_{false};
};

// What a thread keeps from one call to the next, so that a call from a known site takes no lock.
struct ThreadSites {
  static constexpr size_t kRecentCount = 256;

  struct Recent {
    uint64_t hash = 0;
    uint32_t id = kNoSite;
  };

  // A forked child has another thread id, and sites of its own.
  void StartAnewAfterFork() {
    if (fork_generation == ForkGeneration()) return;
    fork_generation = ForkGeneration();
    tid = static_cast<uint32_t>(syscall(SYS_gettid));
    for (Recent& site : recent) site = Recent();
  }

  uint32_t fork_generation = 0;
  uint32_t tid = 0;
  StackWalker walker;
  HostStack stack;
  Recent recent[kRecentCount];  // Each hash has one place here.
};

SiteRequest RequestFor(const SiteKey& key, const DescribeSite& describe) {
  SiteRequest request;
  request.call = key.call;
  describe(request);
  return request;
}

uint32_t RegisterSite(uint64_t hash, const SiteRequest& request) {
  const uint32_t id = AskAgent(request);
  if (id == kNoSite) {
    CountUnrecorded();
  } else {
    PerProcess<SiteIds>().Add(hash, id);
  }
  return id;
}

uint32_t AddDetailedSite(uint64_t hash, const SiteKey& key, const DescribeSite& describe,
                         const HostStack& stack) {
  SiteRequest request = RequestFor(key, describe);
  request.return_addresses = stack.return_addresses;
  request.end = stack.end;
  request.libraries_version = stack.libraries_version;
  return RegisterSite(hash, request);
}

// One site for all further launches of a kernel on a device, whatever their sizes and stacks.
uint32_t FindOrAddCoarseSite(const SiteKey& key, const DescribeSite& describe) {
  const uint32_t known_id = PerProcess<SiteIds>().Find(key.CoarseHash());
  if (known_id != kNoSite) return known_id;

  SiteRequest request = RequestFor(key, describe);
  MarkWorkSizesAsVarious(request);
  request.end = StackEnd::kCutByPressure;

  SendNote(
      Severity::kNote,
      "The app has more kinds of launch than are kept apart, so the later ones have no work size or call "
      "stack.");
  return RegisterSite(key.CoarseHash(), request);
}

uint32_t FindOrAddSite(uint64_t hash, const SiteKey& key, const DescribeSite& describe,
                       const HostStack& stack) {
  SiteIds& sites = PerProcess<SiteIds>();
  const uint32_t known_id = sites.Find(hash);
  if (known_id != kNoSite) return known_id;
  if (sites.is_full()) return FindOrAddCoarseSite(key, describe);
  return AddDetailedSite(hash, key, describe, stack);
}

}  // namespace

TraceEvent BeginEvent(const SiteKey& key, const DescribeSite& describe) {
  TraceEvent event;
  if (!IsTracing()) return event;

  const PerThread<ThreadSites> thread;
  thread->StartAnewAfterFork();
  if (HasFlag(kTraceLaunchStacks)) thread->walker.Walk(thread->stack);
  const uint64_t hash = key.DetailedHash(thread->stack.return_addresses);

  ThreadSites::Recent& recent = thread->recent[hash % ThreadSites::kRecentCount];
  if (recent.id == kNoSite || recent.hash != hash) {
    recent.id = FindOrAddSite(hash, key, describe, thread->stack);
    recent.hash = hash;
  }
  event.site = recent.id;
  event.tid = thread->tid;
  return event;
}

void MarkWorkSizesAsVarious(SiteRequest& site) {
  for (Label& site_label : site.labels) {
    const bool is_work_size = site_label.key == label::kGlobalSize || site_label.key == label::kLocalSize;
    if (is_work_size) site_label.value = label::kVarious;
  }
}

TraceEvent BeginHostCall(const char* api, const char* call, const char* call_purpose) {
  SiteKey key;
  key.call = call;
  return BeginEvent(key, [api, call_purpose](SiteRequest& site) {
    site.api = api;
    site.labels.push_back({label::kPurpose, call_purpose});
  });
}

}  // namespace tracer
}  // namespace xprof
