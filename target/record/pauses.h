// When the collection was paused. Samples arrive late, so each is checked against the pauses of its own time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace xprof {

// A pause includes the instant of its start, and not that of its end.
class Pauses {
 public:
  // False if nothing changes. The times must not go back.
  bool Set(uint64_t time_ns, bool is_paused);

  bool Contain(uint64_t time_ns) const;
  // How much of that stretch of time was paused.
  uint64_t Overlap(uint64_t from_ns, uint64_t until_ns) const;
  // The first instant from `time_ns` on that is in no pause. UINT64_MAX if the pause has not ended.
  uint64_t NextUnpaused(uint64_t time_ns) const;

 private:
  struct Pause {
    uint64_t start_ns;
    uint64_t end_ns;
  };

  std::vector<Pause>::const_iterator FirstEndingAfter(uint64_t time_ns) const;

  std::vector<Pause> pauses_;  // In time order.
};

}  // namespace xprof
