// What the commands of one queue work on: its address space, its registers and its clock.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdint>
#include <map>

#include "gpu_memory.h"
#include "stand_in.h"

namespace xe_stand_in {

// Registers go by their offsets within an engine's block.
constexpr uint32_t kGeneralRegisters = 0x600;  // Sixteen, of two words each.
constexpr uint32_t kPredicateResult = 0x3bc;
constexpr uint32_t kGroupCountX = 0x500;  // For a launch whose size is in memory, like the next two.
constexpr uint32_t kGroupCountY = 0x504;
constexpr uint32_t kGroupCountZ = 0x508;

// It belongs to the queue's thread.
class EngineState {
 public:
  EngineState(int gpu, uint32_t space) : gpu_(gpu), space_(space) {}

  int gpu() const { return gpu_; }

  // Null if nothing is bound there.
  template <typename Value>
  Value* Find(uint64_t address) const {
    return reinterpret_cast<Value*>(Memory::Instance().Find(space_, address));
  }

  // The host reads and writes the same memory meanwhile.
  template <typename Value>
  volatile Value& At(uint64_t address) const {
    auto* value = Find<Value>(address);
    if (value != nullptr) return *value;
    (void)std::fprintf(stderr, "xe stand-in: page fault at %#" PRIx64 "\n", address);
    std::abort();
  }

  uint32_t ReadRegister(uint32_t address) {
    constexpr uint32_t kGlobalTimer = 0x358;
    constexpr uint32_t kContextTimer = 0x3a8;
    constexpr uint32_t kToHighWord = 4;
    const uint32_t offset = OffsetInBlock(address);
    if (offset == kGlobalTimer || offset == kContextTimer) return static_cast<uint32_t>(ticks_);
    if (offset == kGlobalTimer + kToHighWord || offset == kContextTimer + kToHighWord) return ticks_ >> 32;
    return registers_[offset];
  }
  void WriteRegister(uint32_t address, uint32_t value) { registers_[OffsetInBlock(address)] = value; }

  uint64_t ReadGeneral(uint32_t number) {
    const uint32_t words[] = {ReadRegister(kGeneralRegisters + 8 * number),
                              ReadRegister(kGeneralRegisters + 8 * number + 4)};
    return WideValueAt(words);
  }
  void WriteGeneral(uint32_t number, uint64_t value) {
    WriteRegister(kGeneralRegisters + 8 * number, static_cast<uint32_t>(value));
    WriteRegister(kGeneralRegisters + 8 * number + 4, value >> 32);
  }

  // The clock follows the real one while the engine waits. While it works, the clock moves only by what the
  // work should take, so times are exact however the host schedules this thread.
  uint64_t ticks() const { return ticks_; }
  void CatchUpWithRealTime() { ticks_ = std::max(ticks_, TicksAt(NowNs())); }
  void Work(uint64_t ticks) {
    constexpr uint64_t kMicrosecondsPerSecond = 1000000;
    ticks_ += ticks;
    for (uint64_t now = TicksAt(NowNs()); now < ticks_; now = TicksAt(NowNs())) {
      usleep((ticks_ - now) * kMicrosecondsPerSecond / kTicksPerSecond);
    }
  }

  // STATE_BASE_ADDRESS sets these, from which a launch counts the places of its arguments and its code.
  uint64_t arguments_base = 0;
  uint64_t instructions_base = 0;

 private:
  static uint32_t OffsetInBlock(uint32_t address) { return address & 0xffc; }

  const int gpu_;
  const uint32_t space_;
  std::map<uint32_t, uint32_t> registers_;
  uint64_t ticks_ = 0;
};

}  // namespace xe_stand_in
