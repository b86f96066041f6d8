#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unwind.h>

#include <mutex>

#include "gpu/common/events.h"
#include "target/protocol/elf_layout.h"
#include "target/protocol/flat_map.h"

// The linker's names for the ends of this library's code.
extern "C" const char __ehdr_start[];  // NOLINT(bugprone-reserved-identifier)
extern "C" const char __etext[];       // NOLINT(bugprone-reserved-identifier)

namespace xprof {
namespace {

// Bounds the memory of the app and the agent.
constexpr size_t kMaxDetailedSites = 50000;

struct Sites {
  std::mutex mutex;
  FlatMap<uint32_t> ids;
};

struct Backtrace {
  std::vector<uint64_t> chain;
  bool is_complete = false;
};

thread_local uint32_t own_tid = 0;

uint32_t ThreadId() {
  static const int forgets_in_child = pthread_atfork(nullptr, nullptr, [] { own_tid = 0; });
  (void)forgets_in_child;
  return own_tid != 0 ? own_tid : own_tid = static_cast<uint32_t>(syscall(SYS_gettid));
}

_Unwind_Reason_Code AddFrame(_Unwind_Context* context, void* state) {
  auto& backtrace = *static_cast<Backtrace*>(state);
  const uint64_t address = _Unwind_GetIP(context);
  backtrace.is_complete =
      address == 0;  // The walk also ends at code without unwind data, but not with a zero.
  const bool is_ours =
      address >= reinterpret_cast<uint64_t>(__ehdr_start) && address <= reinterpret_cast<uint64_t>(__etext);
  if (address != 0 && !is_ours) backtrace.chain.push_back(address);
  return _URC_NO_REASON;
}

uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

uint64_t LibrariesVersion() {
  uint64_t version = 0;
  const auto read_first = [](dl_phdr_info* info, size_t /*size*/, void* result) {
    *static_cast<uint64_t*>(result) = info->dlpi_adds + info->dlpi_subs;
    return 1;
  };
  dl_iterate_phdr(read_first, &version);
  return version;
}

}  // namespace

TraceEvent BeginEvent(const SiteKey& key, const std::function<void(SiteRequest&)>& describe) {
  Backtrace backtrace;
  const bool wants_stack = HasFlag(kTraceLaunchStacks);
  if (wants_stack) {
    backtrace.chain.reserve(64);
    _Unwind_Backtrace(AddFrame, &backtrace);
  }
  const uint64_t plain_hash = Mix(Mix(1, reinterpret_cast<uint64_t>(key.call)), key.task);
  uint64_t hash = Mix(plain_hash, key.queue);
  for (const uint64_t value : key.sizes) hash = Mix(hash, value);
  for (const uint64_t address : backtrace.chain) hash = Mix(hash, address);

  Sites& sites = Immortal<Sites>();
  std::unique_lock lock(sites.mutex);
  const uint32_t* known = sites.ids.Find(hash >> 1);
  const bool is_crowded = known == nullptr && sites.ids.size() >= kMaxDetailedSites;
  if (is_crowded) known = sites.ids.Find((hash = plain_hash) >> 1);
  if (known != nullptr) return {*known, ThreadId()};
  lock.unlock();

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
  const uint32_t id = AskAgent(request);
  lock.lock();
  if (id != 0) sites.ids.Insert(hash >> 1).first = id;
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
