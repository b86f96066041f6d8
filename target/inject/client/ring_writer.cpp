#include "target/inject/client/ring_writer.h"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>

#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/site_key.h"
#include "target/inject/client/waiting.h"

namespace xprof {
namespace tracer {
namespace {

// A forked child gets rings of its own, so each step is marked with the fork generation that took it.
struct RingSlot {
  std::atomic<uint32_t> generation_that_asked;
  std::atomic<uint32_t> generation_with_answer;
  std::atomic<TraceRing*> ring;
  std::atomic<pthread_t> owner;  // Zero while no thread has taken the slot.
};

// The first ring belongs to no thread. It serves those that cannot have their own.
constexpr uint32_t kSharedRing = 0;
RingSlot ring_slots[kMaxRingsOfProcess];
std::atomic<pthread_t> thread_on_shared_ring;

TraceRing* MapRing(uint32_t index) {
  const InvisibleSystemCalls invisible;
  RingRequest request;
  request.index = index;
  UniqueFd file;
  SendToAgent({EncodeRecord(request)}, kAgentTimeoutNs, &file);

  void* memory =
      mmap(/*addr=*/nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), /*offset=*/0);
  return memory != MAP_FAILED ? static_cast<TraceRing*>(memory) : nullptr;
}

void AskForRingUnlessAsked(uint32_t index, uint32_t generation) {
  // Otherwise a signal handler on this thread could wait for the answer that this thread is to fetch.
  const BlockedSignals blocked;
  RingSlot& slot = ring_slots[index];
  const uint32_t asked_before = slot.generation_that_asked.exchange(generation);
  if (asked_before == generation) return;

  slot.ring = MapRing(index);
  slot.generation_with_answer = generation;
}

// One thread asks, and the others wait for that one.
void AwaitRing(uint32_t index, uint32_t generation) {
  AskForRingUnlessAsked(index, generation);

  WaitBudget budget(kAgentTimeoutNs);
  while (ring_slots[index].generation_with_answer != generation) {
    if (!budget.SleepBriefly()) return;
  }
}

// Null if the agent gives none.
TraceRing* RingWithIndex(uint32_t index) {
  const RingSlot& slot = ring_slots[index];
  const uint32_t generation = ForkGeneration();
  if (slot.generation_with_answer != generation && IsTracing()) AwaitRing(index, generation);
  return slot.generation_with_answer == generation ? slot.ring.load() : nullptr;
}

// A thread is known by pthread_self(), since the first use of a thread_local may call malloc. A new thread
// mostly gets the value of one that has ended, and so its ring.
uint32_t RingIndexOfThisThread() {
  constexpr uint32_t kOwnRingCount = kMaxRingsOfProcess - 1;
  const pthread_t self = pthread_self();
  if (self == thread_on_shared_ring.load(std::memory_order_relaxed)) return kSharedRing;

  const uint64_t first_try = MixHash(kHashSeed, self) % kOwnRingCount;
  for (uint32_t step = 0; step < kOwnRingCount; ++step) {
    const auto index = static_cast<uint32_t>(1 + (first_try + step) % kOwnRingCount);
    std::atomic<pthread_t>& owner = ring_slots[index].owner;
    pthread_t present = owner.load(std::memory_order_relaxed);
    if (present == 0 && owner.compare_exchange_strong(present, self)) return index;
    if (present == self) return index;
  }
  return static_cast<uint32_t>(1 + first_try);
}

// Null if there is none, and tracing is then off.
TraceRing* OwnRing() {
  TraceRing* shared = RingWithIndex(kSharedRing);
  if (shared == nullptr) {
    TurnOff("it could not share memory with the agent");
    return nullptr;
  }

  TraceRing* own = RingWithIndex(RingIndexOfThisThread());
  return own != nullptr ? own : shared;
}

void AddToCounter(std::atomic<uint64_t> TraceRing::*counter, int64_t change) {
  TraceRing* ring = OwnRing();
  if (ring == nullptr) return;
  (ring->*counter).fetch_add(static_cast<uint64_t>(change), std::memory_order_relaxed);
}

}  // namespace

void Publish(const TraceEvent& event) {
  if (event.site == kNoSite || !IsTracing()) return;
  TraceRing* ring = OwnRing();
  if (ring == nullptr) return;

  WaitBudget budget(kAgentTimeoutNs);
  const auto wait_for_agent = [&] { return IsTracing() && budget.SleepBriefly(); };
  if (!ring->Write(event, wait_for_agent)) {
    TurnOff("the agent took no events for 10 s, and the app went on without it");
  }
}

// This goes on when tracing is off, so that commands that finish later do not stay in the count.
void CountUnfinished(int64_t change) { AddToCounter(&TraceRing::unfinished, change); }

void PublishUntimed(TraceEvent event) {
  event.device_start_ns = event.call_start_ns;
  event.device_duration_ns = kUntimedNs;
  Publish(event);
}

void KeepThisThreadOnSharedRing() { thread_on_shared_ring = pthread_self(); }

void CountUnrecorded() {
  if (IsTracing()) AddToCounter(&TraceRing::unrecorded, 1);
}

}  // namespace tracer
}  // namespace xprof
