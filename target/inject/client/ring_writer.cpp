// All of this is safe in a signal handler, and in a forked child.
#include <sys/mman.h>

#include "target/inject/client/sites.h"
#include "target/inject/client/forks.h"

namespace xprof {
namespace {

// A forked child gets a ring of its own, so each step is marked with the generation that took it.
std::atomic<uint32_t> ring_asked_in = 0;
std::atomic<uint32_t> ring_answered_in = 0;
std::atomic<TraceRing*> own_ring = nullptr;

TraceRing* MapRing() {
  const InvisibleCalls invisible;
  UniqueFd file;
  SendToAgent({EncodeRecord(RingRequest())}, &file);
  void* memory = mmap(nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return memory != MAP_FAILED ? static_cast<TraceRing*>(memory) : nullptr;
}

// One thread asks and the others wait for it. Its signals are held back, or a handler could be among those.
void AskForRing(uint32_t generation) {
  if (const HeldSignals held; ring_asked_in.exchange(generation) != generation) {
    own_ring = MapRing();
    ring_answered_in = generation;
  }
  Patience patience(kAgentPatienceNs);
  while (ring_answered_in != generation && patience.Nap()) continue;
}

// Null if there is none, and tracing is then off.
TraceRing* Ring() {
  const uint32_t generation = ForkGeneration();
  if (ring_answered_in != generation && IsTracing()) AskForRing(generation);
  TraceRing* ring = ring_answered_in == generation ? own_ring.load() : nullptr;
  if (ring == nullptr) TurnOff("it could not share memory with the agent");
  return ring;
}

void Count(std::atomic<uint64_t> TraceRing::*counter, int64_t change) {
  if (TraceRing* ring = Ring())
    (ring->*counter).fetch_add(static_cast<uint64_t>(change), std::memory_order_relaxed);
}

}  // namespace

void Publish(const TraceEvent& event) {
  TraceRing* ring = event.site != 0 && IsTracing() ? Ring() : nullptr;
  if (ring == nullptr) return;
  Patience patience(kAgentPatienceNs);
  if (!ring->Write(event, [&] { return IsTracing() && patience.Nap(); }))
    TurnOff("the agent took no events for 10 s, and the app went on without it");
}

void CountUnfinished(int64_t change) { Count(&TraceRing::unfinished, change); }

void CountLost() {
  if (IsTracing()) Count(&TraceRing::lost, 1);
}

void CountUnrecorded() {
  if (IsTracing()) Count(&TraceRing::unrecorded, 1);
}

}  // namespace xprof
