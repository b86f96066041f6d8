#include <dlfcn.h>
#include <link.h>
#include <sys/syscall.h>
#include <unwind.h>

#include "target/base/content_hash.h"
#include "target/base/flat_map.h"
#include "target/inject/client/sites.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/own_code.h"

namespace xprof {
namespace {

// Bounds the memory of the app and the agent.
constexpr size_t kMaxDetailedSites = 50000;

class SiteIds {
 public:
  // Zero for a site that is new.
  uint32_t Find(uint64_t hash) {
    const BoundedLock lock(mutex_);
    lock.ThrowUnlessHeld();
    const uint32_t* id = ids_.Find(hash >> 1);
    return id != nullptr ? *id : 0;
  }

  void Add(uint64_t hash, uint32_t id) {
    const BoundedLock lock(mutex_);
    lock.ThrowUnlessHeld();
    ids_.Insert(hash >> 1).first = id;
    is_crowded_ = ids_.size() >= kMaxDetailedSites;
  }

  bool is_crowded() const { return is_crowded_; }

 private:
  CheckedMutex mutex_;
  FlatMap<uint32_t> ids_;
  std::atomic<bool> is_crowded_ = false;
};

struct Backtrace {
  std::vector<uint64_t> chain;
  bool is_complete = false;
};

uint32_t ThreadId() {
  thread_local uint32_t tid = 0;
  thread_local uint32_t generation = 0;
  if (generation != ForkGeneration()) {
    tid = static_cast<uint32_t>(syscall(SYS_gettid));
    generation = ForkGeneration();
  }
  return tid;
}

_Unwind_Reason_Code AddFrame(_Unwind_Context* context, void* state) {
  auto& backtrace = *static_cast<Backtrace*>(state);
  const uint64_t address = _Unwind_GetIP(context);
  // The walk also ends at code without unwind data, but not with a zero.
  backtrace.is_complete = address == 0;
  if (address != 0 && !IsOwnCode(address)) backtrace.chain.push_back(address);
  return _URC_NO_REASON;
}

uint64_t LibrariesVersion() {
  uint64_t version = 0;
  const auto read_first = [](dl_phdr_info* info, size_t /*size*/, void* result) {
    *static_cast<uint64_t*>(result) = info->dlpi_adds + info->dlpi_subs;
    return 1;
  };
  const ForkDelay delay;
  dl_iterate_phdr(read_first, &version);
  return version;
}

}  // namespace

TraceEvent BeginEvent(const SiteKey& key, const std::function<void(SiteRequest&)>& describe) {
  if (!IsTracing()) return {};
  Backtrace backtrace;
  const bool wants_stack = HasFlag(kTraceLaunchStacks);
  if (wants_stack) {
    backtrace.chain.reserve(64);
    const ForkDelay delay;
    _Unwind_Backtrace(AddFrame, &backtrace);
  }
  const uint64_t plain_hash = Mix(Mix(1, reinterpret_cast<uint64_t>(key.call)), key.task);
  uint64_t hash = Mix(plain_hash, key.queue);
  for (const uint64_t value : key.sizes) hash = Mix(hash, value);
  for (const uint64_t address : backtrace.chain) hash = Mix(hash, address);

  SiteIds& sites = PerProcess<SiteIds>();
  uint32_t id = sites.Find(hash);
  const bool is_crowded = id == 0 && sites.is_crowded();
  if (is_crowded) {
    hash = plain_hash;
    id = sites.Find(hash);
  }
  if (id != 0) return {id, ThreadId()};

  SiteRequest request{{}, key.call};
  describe(request);
  if (is_crowded) {
    Note(
        "The app has more kinds of launch than are kept apart, so the later ones have no work size or call "
        "stack.");
    for (Label& label : request.labels) {
      if (label.key == "global" || label.key == "local") label.value = "various";
    }
    request.end = StackEnd::kCutByPressure;
  } else if (wants_stack) {
    request.chain = std::move(backtrace.chain);
    request.end = backtrace.is_complete ? StackEnd::kComplete : StackEnd::kNoUnwindInfo;
    request.libraries_version = LibrariesVersion();
  }
  id = AskAgent(request);
  if (id == 0) {
    CountUnrecorded();
  } else {
    sites.Add(hash, id);
  }
  return {id, ThreadId()};
}

TraceEvent BeginCall(const char* api, const char* call, const char* purpose) {
  return BeginEvent({call}, [&](SiteRequest& site) {
    site.api = api;
    site.labels = {{kPurposeLabel, purpose}};
  });
}

uint64_t NextSerial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

std::string SizeText(const uint64_t* sizes, size_t count) {
  std::string text;
  for (size_t axis = 0; axis < count; ++axis) text += (axis == 0 ? "" : " x ") + std::to_string(sizes[axis]);
  return text;
}

std::string ShortHash(const std::string& bytes) { return ContentHash(MemorySource(bytes)).substr(0, 12); }

}  // namespace xprof
