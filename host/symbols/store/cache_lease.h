// A running collection's hold on cache entries: a directory of hard links to them. Eviction passes over a
// file that has a second link, and the bytes stay within reach even if it does not.
#pragma once

#include "host/base/files.h"

namespace xprof {

class CacheLease {
 public:
  // It holds nothing where the cache is read-only, or its file system has no hard links.
  explicit CacheLease(const fs::path& cache_root);
  CacheLease(const CacheLease&) = delete;
  CacheLease& operator=(const CacheLease&) = delete;
  ~CacheLease();

  void Pin(const fs::path& entry) const;
  // Where Pin puts its link. Empty when this lease can hold nothing.
  fs::path LinkTo(const fs::path& entry) const;

  // Removes the leases of processes that were killed.
  static void RemoveAbandoned(const fs::path& cache_root);

 private:
  fs::path directory_;
  // The kernel releases it however the process ends, which shows that the lease is abandoned.
  UniqueFd lock_;
};

// For what others may not read: kernel addresses, and programs. False, with errno set, on failure.
[[nodiscard]] bool MakePrivateDirectory(const fs::path& path);

}  // namespace xprof
