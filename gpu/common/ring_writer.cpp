#include <pthread.h>
#include <sys/mman.h>

#include <mutex>
#include <new>
#include <stdexcept>

#include "gpu/common/events.h"

namespace xprof {
namespace {

struct Writer {
  // A forked child gets a ring of its own.
  Writer() {
    pthread_atfork(nullptr, nullptr, [] {
      new (&Immortal<Writer>().mutex) std::mutex();
      Immortal<Writer>().ring = nullptr;
    });
  }

  std::mutex mutex;
  std::atomic<TraceRing*> ring = nullptr;
};

TraceRing& Ring() {
  Writer& writer = Immortal<Writer>();
  if (TraceRing* ring = writer.ring) return *ring;
  const std::lock_guard lock(writer.mutex);
  if (writer.ring == nullptr) {
    UniqueFd file;
    SendToAgent(EncodeRecord(RingRequest()), &file);
    void* memory = mmap(nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory == MAP_FAILED) throw std::runtime_error("it could not share memory with the agent");
    writer.ring = static_cast<TraceRing*>(memory);
  }
  return *writer.ring;
}

}  // namespace

void Publish(const TraceEvent& event) {
  constexpr int kMaxWaitsMs = 10000;
  TraceRing& ring = Ring();
  const std::lock_guard lock(Immortal<Writer>().mutex);
  const uint64_t head = ring.head.load(std::memory_order_relaxed);
  for (int waits = 0; head - ring.tail.load(std::memory_order_acquire) >= TraceRing::kCapacity; ++waits) {
    if (waits == kMaxWaitsMs) throw std::runtime_error("the agent took no events for 10 s");
    usleep(1000);
  }
  ring.events[head % TraceRing::kCapacity] = event;
  ring.head.store(head + 1, std::memory_order_release);
}

void CountUnfinished(int64_t change) {
  Ring().unfinished.fetch_add(static_cast<uint64_t>(change), std::memory_order_relaxed);
}

void CountLost() { ++Ring().lost; }

}  // namespace xprof
