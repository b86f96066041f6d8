// The files under ~/.cache/xprof. Each entry carries a checksum, and the least recently used go when the
// whole outgrows its bound. Any number of processes may share it. Usable from several threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/symbols/store/cache_lease.h"
#include "target/base/byte_source.h"

namespace xprof {

constexpr uint64_t kMebibyte = 1 << 20;

// Each is a subdirectory of the cache.
enum class CacheShelf : uint8_t {
  kImages,         // Binaries and kernel symbols that were pulled from targets.
  kDebugFiles,     // Uncompressed copies of compressed debug files.
  kUnwindTables,   // Tables that agents cannot read for themselves.
  kKernelSources,  // OpenCL programs, for when the app loads them from binaries of its own in a later run.
};

struct CacheEntry {
  std::string name;
  uint64_t size = 0;
};

struct CacheLimits {
  uint64_t bytes = 1024 * kMebibyte;
  size_t entries = 10000;  // Trimming looks at every one.

  // Throws a usage error if XPROF_CACHE_MB is no number.
  static CacheLimits FromEnvironment();
};

// A cache that cannot be read or written is no error: it only has no entries.
class Cache {
 public:
  Cache() : Cache(CacheDirectory(), CacheLimits::FromEnvironment()) {}
  Cache(fs::path root, const CacheLimits& limits);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  // Ends its pins, and trims if it has added anything.
  ~Cache();

  const fs::path& root() const { return root_; }
  const CacheLimits& limits() const { return limits_; }
  fs::path PathOf(CacheShelf shelf, const std::string& name) const;

  // Null when the entry is missing or damaged. Open counts as a use, and Peek does not.
  std::shared_ptr<FileSource> Open(CacheShelf shelf, const std::string& name) const;
  std::shared_ptr<FileSource> Peek(CacheShelf shelf, const std::string& name) const;
  // The most recently used comes first.
  std::vector<CacheEntry> List(CacheShelf shelf) const;

  // Makes or replaces an entry, and returns it. Null, with errno set, when that fails.
  std::shared_ptr<FileSource> Store(CacheShelf shelf, const std::string& name,
                                    const std::function<bool(int fd)>& write);
  // Refuses to let this object take more than half of the disk's free space, which the app may need.
  std::shared_ptr<FileSource> Store(CacheShelf shelf, const std::string& name, const ByteSource& bytes);

  // Waits a while for others who are making this entry. They wait in turn until the result is closed.
  UniqueFd Claim(const std::string& name) const;

  // No process evicts the entry while this object lives.
  void Pin(CacheShelf shelf, const std::string& name);
  // Evicts until the limits hold. False if pinned entries alone exceed them.
  bool Trim();

 private:
  bool HasRoomFor(uint64_t bytes) const;

  const fs::path root_;
  const CacheLimits limits_;
  std::atomic<uint64_t> added_bytes_ = 0;      // By this object.
  std::atomic<uint64_t> untrimmed_bytes_ = 0;  // Added since the last Trim.
  mutable std::mutex lease_mutex_;             // Guards lease_.
  std::unique_ptr<CacheLease> lease_;          // Made by the first Pin.
};

}  // namespace xprof
