// Remembers the agent's site for each pair of an ITT domain and a task's name.
#pragma once

#include <atomic>
#include <cstdint>

#include "target/inject/abi/requests.h"
#include "target/inject/client/site_key.h"

namespace xprof {
namespace tracer {

// Names are told apart by their addresses. Any thread or signal handler may use it: each entry is one word,
// with part of the pair's hash above the site's id, so an entry is always whole. A site that is pushed out is
// only asked for again. All zeros are an empty cache.
class IttSiteCache {
 public:
  // kNoSite for a pair that is not in the cache.
  uint32_t Find(const char* domain, const char* name) const {
    const uint64_t hash = HashOf(domain, name);
    for (uint64_t step = 0; step < kMaxSteps; ++step) {
      const uint64_t entry = entries_[IndexOf(hash, step)].load(std::memory_order_relaxed);
      if (entry == kEmptyEntry) break;
      if (TagOf(entry) == TagOf(hash)) return static_cast<uint32_t>(entry & kSiteMask);
    }
    return kNoSite;
  }

  // Takes the first empty entry of those that Find() looks at, or else the last.
  void Add(const char* domain, const char* name, uint32_t site) {
    const uint64_t hash = HashOf(domain, name);
    uint64_t step = 0;
    while (step + 1 < kMaxSteps && !IsEmpty(IndexOf(hash, step))) ++step;
    entries_[IndexOf(hash, step)].store(TagOf(hash) | site, std::memory_order_relaxed);
  }

 private:
  static constexpr uint64_t kEmptyEntry = 0;
  static constexpr uint64_t kSiteMask = 2 * kMaxTraceSites - 1;  // Enough bits for kMaxTraceSites itself.
  static constexpr uint64_t kEntryCount = 1 << 17;
  static constexpr uint64_t kMaxSteps = 16;

  static uint64_t HashOf(const char* domain, const char* name) {
    return MixAddress(MixAddress(kHashSeed, domain), name);
  }
  static uint64_t TagOf(uint64_t word) { return word & ~kSiteMask; }
  static uint64_t IndexOf(uint64_t hash, uint64_t step) { return (hash + step) % kEntryCount; }

  bool IsEmpty(uint64_t index) const {
    return entries_[index].load(std::memory_order_relaxed) == kEmptyEntry;
  }

  std::atomic<uint64_t> entries_[kEntryCount];
};

}  // namespace tracer
}  // namespace xprof
