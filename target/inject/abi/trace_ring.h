// The memory that a process of the app shares with the agent, and how events pass through it.
//
// Writers take no lock, because a writer may be a signal handler that has interrupted another. Each slot has
// a state of its own, so a writer that never finishes costs that slot and holds up nobody.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace xprof {

// One API call, and the work that it gave a device, if any. Times are CLOCK_MONOTONIC.
struct TraceEvent {
  uint32_t site = 0;
  uint32_t tid = 0;
  uint64_t call_start_ns = 0;
  uint64_t call_end_ns = 0;
  uint64_t start_ns = 0;  // Zero when no device ran anything.
  uint64_t duration_ns = 0;
  uint64_t bytes = 0;
};

// All zeros make an empty ring.
struct TraceRing {
  static constexpr uint64_t kCapacity = 1 << 15;
  enum class SlotState : uint8_t { kFree, kBeingWritten, kFull };

  // While the agent is behind this calls `wait`, and gives up when that returns false.
  template <typename Wait>
  bool Write(const TraceEvent& event, Wait wait) {
    uint64_t slot = NextSlot();
    for (uint64_t skipped = 0; skipped < kCapacity;) {
      SlotState state = SlotState::kFree;
      if (states[slot].compare_exchange_strong(state, SlotState::kBeingWritten, std::memory_order_acquire)) {
        events[slot] = event;
        states[slot].store(SlotState::kFull, std::memory_order_release);
        written.fetch_add(1, std::memory_order_release);
        return true;
      }
      if (state == SlotState::kFull) {
        if (!wait()) return false;
      } else {
        slot = NextSlot();
        ++skipped;
      }
    }
    return false;
  }

  uint64_t NextSlot() { return claimed.fetch_add(1, std::memory_order_relaxed) % kCapacity; }

  alignas(64) std::atomic<uint64_t> claimed;
  std::atomic<uint64_t> written;
  std::atomic<uint64_t> unfinished;  // Commands that were enqueued and have no event yet.
  std::atomic<uint64_t> lost;        // Commands that ran, and have no timestamps.
  std::atomic<uint64_t> unrecorded;  // Calls for which the agent could not be asked for a site.
  alignas(64) std::atomic<SlotState> states[kCapacity];
  alignas(64) TraceEvent events[kCapacity];
};

// The agent's place in a ring. The app can write anything there, so no read goes round more than once.
class TraceRingReader {
 public:
  // What has been written since the last call.
  std::vector<TraceEvent> Take(TraceRing& ring) { return TakeUpTo(ring, ring.written.load()); }
  // Once the writers are gone: also an event whose writer died before it could count it.
  std::vector<TraceEvent> TakeRest(TraceRing& ring) { return TakeUpTo(ring, UINT64_MAX); }

 private:
  std::vector<TraceEvent> TakeUpTo(TraceRing& ring, uint64_t total) {
    std::vector<TraceEvent> events;
    const uint64_t first = next_slot_;
    for (uint64_t step = 0; step < TraceRing::kCapacity && taken_ < total; ++step) {
      const uint64_t slot = (first + step) % TraceRing::kCapacity;
      if (ring.states[slot].load(std::memory_order_acquire) != TraceRing::SlotState::kFull) continue;
      events.push_back(ring.events[slot]);
      ring.states[slot].store(TraceRing::SlotState::kFree, std::memory_order_release);
      ++taken_;
      next_slot_ = slot + 1;
    }
    return events;
  }

  uint64_t next_slot_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace xprof
