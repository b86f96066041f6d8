// Records API calls and device work.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "target/inject/client/agent_link.h"

namespace xprof {

// What tells one site from another, beside its call stack.
struct SiteKey {
  const char* call = nullptr;
  uint64_t task = 0;
  uint64_t queue = 0;
  std::array<uint64_t, 6> sizes{};
};

// `describe` is called only for a site that is new. The event has its site and thread, and no times yet.
TraceEvent BeginEvent(const SiteKey& key, const std::function<void(SiteRequest&)>& describe);
// For a call that gives a device no work.
TraceEvent BeginCall(const char* api, const char* call, const char* purpose);

// These four are safe in a signal handler. The first waits a while if the agent is behind, so that nothing is
// lost, and does nothing for an event without a site.
void Publish(const TraceEvent& event);
// Counts commands that are enqueued and not yet published, so that the agent can tell when some never were.
void CountUnfinished(int64_t change);
void CountLost();
void CountUnrecorded();

// Calls `poll` every few milliseconds from a thread of ours, and a last time at exit. Cheap to repeat.
void KeepPolling(void (*poll)());

// Adds a value to a hash.
inline uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

// A number that no other queue or kernel of this process has.
uint64_t NextSerial();
// "1024 x 768"
std::string SizeText(const uint64_t* sizes, size_t count);
std::string ShortHash(const std::string& bytes);

}  // namespace xprof
