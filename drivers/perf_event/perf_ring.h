// The ring buffer that the kernel writes an event's records to.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"

namespace xprof {

size_t PageBytes();

// The mapping is a page of control data and then the ring. The kernel moves the head and we move the tail;
// both only grow, and are taken modulo the size. When a record does not fit, the kernel drops it and counts
// that. One thread at a time may drain it.
class PerfRing {
 public:
  // `data_bytes` is a power of two, and at least a page. Null, with errno set, when the kernel refuses.
  static std::unique_ptr<PerfRing> Map(int fd, size_t data_bytes);

  // Takes over the mapping.
  PerfRing(char* mapping, size_t data_bytes);
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  // May be called from any thread.
  bool IsEmpty() const {
    return __atomic_load_n(&positions_->data_head, __ATOMIC_ACQUIRE) ==
           __atomic_load_n(&positions_->data_tail, __ATOMIC_ACQUIRE);
  }

  // Whether it was ever found more than three quarters full. Do not ask while it is being drained.
  bool WasEverNearlyFull() const { return most_held_bytes_ > size_ / 4 * 3; }

  // Calls take(header, body) for each record, which is valid only during that call. Returns whether the ring
  // was so full that even the smallest records may have been lost.
  template <typename Take>
  bool Drain(Take take) {
    // The acquire keeps the reads of the records after the kernel's writes of them.
    const uint64_t head = __atomic_load_n(&positions_->data_head, __ATOMIC_ACQUIRE);
    if (head > tail_) most_held_bytes_ = std::max(most_held_bytes_, head - tail_);

    bool was_full = false;
    // The difference is signed because some kernels step the head backwards for a moment.
    while (static_cast<int64_t>(head - tail_) > 0) {
      const perf::RecordHeader header = HeaderAtTail();
      const bool is_sound = header.size >= sizeof header && header.size <= head - tail_;
      if (is_sound) take(header, ContiguousBytes(tail_ + sizeof header, header.size - sizeof header));
      if (IsFull()) was_full = true;

      // After a damaged header there is no telling where the next record starts.
      tail_ = is_sound ? tail_ + header.size : head;
      // The release keeps the kernel from overwriting the record until it has been read.
      __atomic_store_n(&positions_->data_tail, tail_, __ATOMIC_RELEASE);
    }
    return was_full;
  }

 private:
  // Records start at multiples of eight bytes, so a header never wraps round.
  perf::RecordHeader HeaderAtTail() const {
    perf::RecordHeader header{};
    std::memcpy(&header, data_ + (tail_ & (size_ - 1)), sizeof header);
    return header;
  }

  bool IsFull() const {
    // Enough for a context switch, and the record of an earlier loss that must go before it.
    constexpr uint64_t kSmallRecordsBytes = 256;
    const uint64_t held_bytes = __atomic_load_n(&positions_->data_head, __ATOMIC_RELAXED) - tail_;
    return held_bytes + kSmallRecordsBytes > size_;
  }

  // Copies the bytes only if they wrap round the end of the ring.
  ByteReader ContiguousBytes(uint64_t position, size_t count);

  char* const mapping_;
  perf::RingPositions* const positions_;
  const char* const data_;
  const size_t size_;
  uint64_t tail_ = 0;
  uint64_t most_held_bytes_ = 0;
  std::string unwrapped_;
};

}  // namespace xprof
