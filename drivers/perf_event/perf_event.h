// One open perf event, and the ring that the kernel writes its records to.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/base/posix.h"

namespace xprof {

// Invalid, with errno set, when the kernel refuses.
UniqueFd OpenPerfEvent(const perf::Attr& attr, pid_t pid, int cpu, int leader = -1);

// Summed over every task that inherited the event.
struct EventCounts {
  uint64_t value = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
  uint64_t id = 0;
  uint64_t lost = 0;  // Stays zero without kReadLost.
};
constexpr uint64_t kEventCountsFormat = perf::kReadEnabled | perf::kReadRunning | perf::kReadId;
EventCounts ReadEventCounts(int fd);

size_t PageBytes();

class PerfRing {
 public:
  // `data_bytes` is a power of two, and at least a page. Null, with errno set, on failure.
  static std::unique_ptr<PerfRing> Map(int fd, size_t data_bytes);

  PerfRing(char* mapping, size_t data_bytes)
      : mapping_(mapping), data_(mapping + PageBytes()), size_(data_bytes) {}
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  // May be called from any thread.
  bool IsEmpty() const {
    const auto* head_and_tail = reinterpret_cast<const uint64_t*>(mapping_ + perf::kRingPositionsOffset);
    return __atomic_load_n(head_and_tail, __ATOMIC_ACQUIRE) ==
           __atomic_load_n(head_and_tail + 1, __ATOMIC_ACQUIRE);
  }

  // Not while it is being drained.
  bool WasEverNearlyFull() const { return most_held_bytes_ > size_ / 4 * 3; }

  // Calls take(header, body) for each record, which is valid only during the call. Returns whether the ring
  // was so full that even the smallest records may have been lost.
  template <typename Take>
  bool Drain(Take take) {
    constexpr uint64_t kSmallRecordsBytes = 256;
    bool was_full = false;
    auto* head_and_tail = reinterpret_cast<uint64_t*>(mapping_ + perf::kRingPositionsOffset);
    const uint64_t head = __atomic_load_n(head_and_tail, __ATOMIC_ACQUIRE);
    most_held_bytes_ = std::max(most_held_bytes_, head > tail_ ? head - tail_ : 0);
    // Some kernels step the head backwards for a moment.
    while (static_cast<int64_t>(head - tail_) > 0) {
      perf::RecordHeader header{};
      std::memcpy(&header, data_ + (tail_ & (size_ - 1)), sizeof header);
      const bool is_sound = header.size >= sizeof header && header.size <= head - tail_;
      if (is_sound) take(header, Contiguous(tail_ + sizeof header, header.size - sizeof header));
      const uint64_t held_bytes = __atomic_load_n(head_and_tail, __ATOMIC_RELAXED) - tail_;
      if (held_bytes + kSmallRecordsBytes > size_) was_full = true;
      tail_ = is_sound ? tail_ + header.size : head;
      __atomic_store_n(head_and_tail + 1, tail_, __ATOMIC_RELEASE);
    }
    return was_full;
  }

 private:
  ByteReader Contiguous(uint64_t position, size_t count);

  char* mapping_;
  const char* data_;
  size_t size_;
  uint64_t tail_ = 0;
  uint64_t most_held_bytes_ = 0;
  std::string unwrapped_;
};

}  // namespace xprof
