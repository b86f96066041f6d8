// Ties a target's clock to this machine's, by asking for its time over the link. The target is taken to have
// read its clock halfway through the round trip, so the quickest trip bounds the error best.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "host/remote/agent.h"
#include "target/format/records.h"
#include "target/link/messages.h"

namespace xprof {

// Before a run: the quickest of a few round trips. An agent on this machine has our own clock, and needs
// none.
ClockPairRecord PairClocks(Agent& agent);

// During a run: makes a few round trips in a row each second, and keeps the quickest of them. It does no I/O.
// One thread asks and is answered, and another may take the records.
class ClockPairing {
 public:
  // Whether to send a ClockRequest now.
  bool ShouldAsk(uint64_t now_ns);
  // When ShouldAsk() is worth calling again. Empty while an answer is awaited.
  std::optional<uint64_t> NextDueNs() const;
  void OnAnswer(const ClockRequest& answer, uint64_t now_ns);

  // The pairs since the last call, encoded.
  std::string TakeRecords();

 private:
  uint64_t due_ns_ = 0;
  std::optional<uint64_t> asked_ns_;
  std::optional<ClockPairRecord> quickest_;
  int trip_count_ = 0;  // Of the present row.

  std::mutex mutex_;  // For the next.
  std::string records_;
};

}  // namespace xprof
