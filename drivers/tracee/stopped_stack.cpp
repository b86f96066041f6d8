#include "drivers/tracee/stopped_stack.h"

#include <algorithm>

namespace xprof {

bool StoppedStack::MoveWindow(uint64_t address) {
  constexpr uint64_t kSmallestPageBytes = 4096;
  constexpr size_t kLargestWindowBytes = size_t{128} << 10;
  if (bytes_left_ == 0) return false;
  if (buffer_.size() < window_bytes_) buffer_.resize(window_bytes_);

  // The window starts with the page, since the unwinder may next ask for a slightly lower address. Only the
  // bytes from `address` on count against the limit.
  const uint64_t offset_in_page = address % kSmallestPageBytes;
  const uint64_t page_address = address - offset_in_page;
  const uint64_t wanted_bytes = std::min<uint64_t>(window_bytes_ - offset_in_page, bytes_left_);
  bytes_left_ -= wanted_bytes;

  const ssize_t count =
      access_.ReadMemoryUpTo(tid_, page_address, &buffer_[0], offset_in_page + wanted_bytes);
  SetWindow(page_address, buffer_.data(), count > 0 ? static_cast<size_t>(count) : 0);
  window_bytes_ = std::min(2 * window_bytes_, kLargestWindowBytes);
  return count > 0;
}

}  // namespace xprof
