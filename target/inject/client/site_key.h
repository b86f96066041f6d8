// How a tracer recognises a site that it has described before, without building the description again.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace xprof {
namespace tracer {

constexpr uint64_t kHashSeed = 1;

// Adds a value to a hash.
inline uint64_t MixHash(uint64_t hash, uint64_t value) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t product = (hash ^ value) * kGoldenRatio;
  return product ^ (product >> 32);
}

inline uint64_t MixAddress(uint64_t hash, const void* address) {
  return MixHash(hash, reinterpret_cast<uintptr_t>(address));
}

// The number of work items along each axis.
using WorkSize = std::array<uint64_t, 3>;

// What tells one site from another, beside its call stack.
struct SiteKey {
  const char* call = nullptr;  // A string literal, which is told from others by its address.
  uint64_t kernel_hash = 0;
  const void* device = nullptr;  // The runtime's handle.
  uint64_t queue_number = 0;
  WorkSize global_size{};
  WorkSize local_size{};

  // Once a process has too many sites, new ones are told apart by no more than this.
  uint64_t CoarseHash() const {
    uint64_t hash = MixAddress(kHashSeed, call);
    hash = MixHash(hash, kernel_hash);
    return MixAddress(hash, device);
  }

  uint64_t DetailedHash(const std::vector<uint64_t>& return_addresses) const {
    uint64_t hash = MixHash(CoarseHash(), queue_number);
    for (const uint64_t items : global_size) hash = MixHash(hash, items);
    for (const uint64_t items : local_size) hash = MixHash(hash, items);
    for (const uint64_t address : return_addresses) hash = MixHash(hash, address);
    return hash;
  }
};

}  // namespace tracer
}  // namespace xprof
