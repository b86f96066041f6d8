// Holds a fresh file from the moment that its mapping is heard of until the recorder gets to it. The recorder
// can lag by longer than a test program takes to run and be deleted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "drivers/files/keeping_policy.h"
#include "target/base/posix.h"

namespace xprof {

// One thread calls Hold, and another calls Take.
class EarlyHolds {
 public:
  // Each costs a descriptor, and may keep a deleted file's space for a moment.
  static constexpr size_t kMostFiles = 16;

  // Passes over the files that are unlikely to vanish, and those whose disk the app may want to unmount.
  void Hold(uint64_t time_ns, TaskId task, const Mapping& mapping);
  // Invalid if the file was not held. Otherwise `mapping.held_path` leads to it while the result lives.
  UniqueFd Take(uint64_t time_ns, Mapping& mapping);

 private:
  bool IsFull();

  const Surroundings surroundings_;
  std::mutex mutex_;
  std::map<std::pair<uint64_t, uint64_t>, UniqueFd> files_;  // By the time of the mapping, and the inode.
};

}  // namespace xprof
