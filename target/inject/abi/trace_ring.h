// The memory that a process of the app shares with the agent, and how events pass through it. An event is
// safe once it is written there, so a crash of the app loses none.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace xprof {

// The duration of a command that ran, and whose runtime gave no times for it.
constexpr uint64_t kUntimedNs = UINT64_MAX;

// A process has up to this many rings, so that its threads do not contend for one. Further threads share
// them.
constexpr uint32_t kMaxRingsOfProcess = 64;

// One ITT task, or one API call with the command that it gave a device, if any. Times are CLOCK_MONOTONIC.
struct TraceEvent {
  uint32_t site = 0;  // The agent's answer to a SiteRequest or an IttSiteRequest.
  uint32_t tid = 0;
  uint64_t call_start_ns = 0;
  uint64_t call_end_ns = 0;
  uint64_t device_start_ns = 0;     // Zero when no device ran anything.
  uint64_t device_duration_ns = 0;  // With kUntimedNs, the start is that of the call.
  uint64_t bytes = 0;               // That a transfer moved.
};

// Any thread of the app writes, and one thread of the agent reads. All zeros make an empty ring.
//
// Writers take no lock, because a writer may be a signal handler that has interrupted another. Each slot has
// a state of its own, so a writer that never finishes costs that slot and holds up nobody.
struct TraceRing {
  static constexpr uint64_t kCapacity = 1 << 15;
  static constexpr size_t kCacheLineBytes = 64;
  static constexpr uint64_t kSlotsFetchedAhead = 8;

  enum class SlotState : uint8_t {
    kFree,          // A writer may take it.
    kBeingWritten,  // Its writer is at work, was interrupted, or has died.
    kFull,          // The reader may take it.
  };

  // While the agent is behind, this calls `wait`. It gives up, and returns false, when `wait` returns false.
  template <typename Wait>
  bool Write(const TraceEvent& event, Wait wait) {
    uint64_t slot = NextSlot();
    uint64_t skipped_slots = 0;
    while (skipped_slots < kCapacity) {
      SlotState state = SlotState::kFree;
      if (states[slot].compare_exchange_strong(state, SlotState::kBeingWritten, std::memory_order_acquire)) {
        events[slot] = event;
        states[slot].store(SlotState::kFull, std::memory_order_release);
        written.fetch_add(1, std::memory_order_release);
        // The agent's CPU had that memory last, and the next atomic operation would wait for it.
        __builtin_prefetch(&events[(slot + kSlotsFetchedAhead) % kCapacity], /*rw=*/1);
        return true;
      }

      if (state == SlotState::kFull) {
        if (!wait()) return false;
      } else {
        slot = NextSlot();
        ++skipped_slots;
      }
    }
    return false;
  }

  uint64_t NextSlot() { return claimed.fetch_add(1, std::memory_order_relaxed) % kCapacity; }

  alignas(kCacheLineBytes) std::atomic<uint64_t> claimed;  // Slots that writers have tried.
  std::atomic<uint64_t> written;                           // Events that are complete.
  std::atomic<uint64_t> unfinished;  // Commands that are enqueued and have no event yet.
  std::atomic<uint64_t> unrecorded;  // Calls and tasks that got no site.
  alignas(kCacheLineBytes) std::atomic<SlotState> states[kCapacity];
  alignas(kCacheLineBytes) TraceEvent events[kCapacity];
};

// The agent's place in a ring. The app can write anything there, so no read goes round more than once.
class TraceRingReader {
 public:
  // What has been written since the last call.
  std::vector<TraceEvent> Take(TraceRing& ring) { return TakeUpTo(ring, ring.written.load()); }
  // For when the writers are gone. It also finds an event whose writer died before it could count it.
  std::vector<TraceEvent> TakeRest(TraceRing& ring) { return TakeUpTo(ring, UINT64_MAX); }

 private:
  std::vector<TraceEvent> TakeUpTo(TraceRing& ring, uint64_t total_count) {
    std::vector<TraceEvent> events;
    const uint64_t first_slot = next_slot_;
    for (uint64_t step = 0; step < TraceRing::kCapacity && taken_count_ < total_count; ++step) {
      const uint64_t slot = (first_slot + step) % TraceRing::kCapacity;
      if (ring.states[slot].load(std::memory_order_acquire) != TraceRing::SlotState::kFull) continue;

      events.push_back(ring.events[slot]);
      ring.states[slot].store(TraceRing::SlotState::kFree, std::memory_order_release);
      ++taken_count_;
      next_slot_ = slot + 1;
    }
    return events;
  }

  uint64_t next_slot_ = 0;
  uint64_t taken_count_ = 0;
};

}  // namespace xprof
