#include "target/inject/client/sites.h"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <utility>
#include <vector>

#include "target/base/flat_map.h"
#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/own_code.h"
#include "target/inject/client/ring_writer.h"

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

struct HostStack {
  std::vector<uint64_t> return_addresses;  // Innermost first, without the tracer's own.
  StackEnd end = StackEnd::kNotCollected;
};

uint32_t CachedThreadId() {
  thread_local uint32_t tid = 0;
  thread_local uint32_t generation = 0;
  if (generation != ForkGeneration()) {
    tid = static_cast<uint32_t>(syscall(SYS_gettid));
    generation = ForkGeneration();
  }
  return tid;
}

_Unwind_Reason_Code AddHostFrame(_Unwind_Context* context, void* host_stack) {
  auto& stack = *static_cast<HostStack*>(host_stack);
  const uintptr_t address = _Unwind_GetIP(context);

  // A complete walk ends with a zero. One that meets code without unwind tables just stops.
  stack.end = address == 0 ? StackEnd::kComplete : StackEnd::kNoUnwindInfo;
  if (address != 0 && !IsOwnCode(address)) stack.return_addresses.push_back(address);
  return _URC_NO_REASON;
}

// It is inlined because each frame, even one of ours, makes the walk slower.
[[gnu::always_inline]] inline void WalkHostStack(HostStack& stack) {
  constexpr size_t kUsualDepth = 64;
  stack.return_addresses.reserve(kUsualDepth);
  stack.end = StackEnd::kNoUnwindInfo;

  const ForkDelay delay;
  _Unwind_Backtrace(AddHostFrame, &stack);
}

uint64_t LibrariesVersion() {
  // Every object has the same counts, so the callback ends the iteration at the first.
  const auto read_counts = [](dl_phdr_info* object, size_t /*size*/, void* result) {
    *static_cast<uint64_t*>(result) = object->dlpi_adds + object->dlpi_subs;
    return 1;
  };

  uint64_t version = 0;
  const ForkDelay delay;
  dl_iterate_phdr(read_counts, &version);
  return version;
}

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

uint32_t AddDetailedSite(uint64_t hash, const SiteKey& key, const DescribeSite& describe, HostStack stack) {
  SiteRequest request = RequestFor(key, describe);
  request.return_addresses = std::move(stack.return_addresses);
  request.end = stack.end;
  if (stack.end != StackEnd::kNotCollected) request.libraries_version = LibrariesVersion();
  return RegisterSite(hash, request);
}

// One site for all further launches of a kernel on a device, whatever their sizes and stacks.
uint32_t FindOrAddCoarseSite(const SiteKey& key, const DescribeSite& describe) {
  const uint32_t known_id = PerProcess<SiteIds>().Find(key.CoarseHash());
  if (known_id != kNoSite) return known_id;

  SiteRequest request = RequestFor(key, describe);
  for (Label& site_label : request.labels) {
    const bool is_work_size = site_label.key == label::kGlobalSize || site_label.key == label::kLocalSize;
    if (is_work_size) site_label.value = "various";
  }
  request.end = StackEnd::kCutByPressure;

  SendNote(
      Severity::kNote,
      "The app has more kinds of launch than are kept apart, so the later ones have no work size or call "
      "stack.");
  return RegisterSite(key.CoarseHash(), request);
}

}  // namespace

TraceEvent BeginEvent(const SiteKey& key, const DescribeSite& describe) {
  TraceEvent event;
  if (!IsTracing()) return event;

  HostStack stack;
  if (HasFlag(kTraceLaunchStacks)) WalkHostStack(stack);
  const uint64_t hash = key.DetailedHash(stack.return_addresses);

  SiteIds& sites = PerProcess<SiteIds>();
  event.tid = CachedThreadId();
  event.site = sites.Find(hash);
  if (event.site != kNoSite) return event;

  if (sites.is_full()) {
    event.site = FindOrAddCoarseSite(key, describe);
  } else {
    event.site = AddDetailedSite(hash, key, describe, std::move(stack));
  }
  return event;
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
