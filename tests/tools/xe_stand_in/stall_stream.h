// The descriptor from which the runtime reads a GPU's stall samples.
#pragma once

#include <atomic>
#include <cstdint>

namespace xe_stand_in {

// Any thread may use it.
class StallStream {
 public:
  static constexpr uint64_t kRecordBytes = 64;

  static StallStream& Of(int gpu);
  // Null if the descriptor is no such stream's.
  static StallStream* WithDescriptor(int descriptor);

  // Returns the descriptor, or minus an errno.
  int Open();
  // The runtime enables a stream once it has opened it, and disables it before it closes it.
  void SetEnabled(bool is_enabled) { is_enabled_ = is_enabled; }
  bool is_open() const { return is_enabled_; }

  // Writes a record for the instruction at this offset from the base of all code. Its counts and its reason
  // differ from one instruction to the next, so that samples in a wrong place show.
  void Sample(uint32_t address, uint64_t group_count);

 private:
  int gpu_ = 0;
  std::atomic<int> read_end_ = -1;
  std::atomic<int> write_end_ = -1;
  std::atomic<bool> is_enabled_ = false;
};

}  // namespace xe_stand_in
