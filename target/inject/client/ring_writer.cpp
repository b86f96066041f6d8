#include "target/inject/client/ring_writer.h"

#include <sys/mman.h>

#include <atomic>

#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/waiting.h"

namespace xprof {
namespace tracer {
namespace {

// A forked child gets a ring of its own, so each step is marked with the fork generation that took it.
std::atomic<uint32_t> generation_that_asked{0};
std::atomic<uint32_t> generation_with_answer{0};
std::atomic<TraceRing*> own_ring{nullptr};

TraceRing* MapRing() {
  const InvisibleSystemCalls invisible;
  UniqueFd file;
  SendToAgent({EncodeRecord(RingRequest())}, kAgentTimeoutNs, &file);

  void* memory =
      mmap(/*addr=*/nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), /*offset=*/0);
  return memory != MAP_FAILED ? static_cast<TraceRing*>(memory) : nullptr;
}

void AskForRingUnlessAsked(uint32_t generation) {
  // Otherwise a signal handler on this thread could wait for the answer that this thread is to fetch.
  const BlockedSignals blocked;
  const uint32_t asked_before = generation_that_asked.exchange(generation);
  if (asked_before == generation) return;

  own_ring = MapRing();
  generation_with_answer = generation;
}

// One thread asks, and the others wait for that one.
void AwaitRing(uint32_t generation) {
  AskForRingUnlessAsked(generation);

  WaitBudget budget(kAgentTimeoutNs);
  while (generation_with_answer != generation) {
    if (!budget.SleepBriefly()) return;
  }
}

// Null if there is none, and tracing is then off.
TraceRing* OwnRing() {
  const uint32_t generation = ForkGeneration();
  if (generation_with_answer != generation && IsTracing()) AwaitRing(generation);

  TraceRing* ring = generation_with_answer == generation ? own_ring.load() : nullptr;
  if (ring == nullptr) TurnOff("it could not share memory with the agent");
  return ring;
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

void CountLost() {
  if (IsTracing()) AddToCounter(&TraceRing::lost, 1);
}

void CountUnrecorded() {
  if (IsTracing()) AddToCounter(&TraceRing::unrecorded, 1);
}

}  // namespace tracer
}  // namespace xprof
