// Tells which signals have reached the app without our help.
//
// A process cannot tell whether a signal was sent to it alone, to its group or to every process of its job.
// The witness is an idle process in the app's group, so it gets the last two kinds and not the first. Its
// name has no "xprof" in it, or it would also get what 'pkill xprof' sends, which the app does not.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "target/base/posix.h"

namespace xprof {

// This cannot be zero, which is the id of a group whose leader is outside our pid namespace.
constexpr pid_t kNoGroup = -1;

// A signal that the witness has got.
struct Sighting {
  int signal = 0;
  pid_t sender = 0;
  pid_t followed_group = kNoGroup;  // What Follow() had last said.
  uint64_t time_ns = 0;
};

// The keeper makes it and ends it. The worker's main thread talks to it through the copy that it gets by
// fork.
class SignalWitness {
 public:
  // Forks, so call it before any thread starts, with all signals blocked. Overwrites the child's `argv`.
  explicit SignalWitness(char** argv);

  // Makes the witness join the app's process group. If it cannot, it gets a group of its own. This waits for
  // that, or the app could get a signal that the witness misses. Earlier sightings are dropped.
  void Follow(pid_t group) const;
  // The sightings since the last call. Never waits.
  std::vector<Sighting> TakeSightings() const;
  // Only for the process that made it.
  void KillAndReap() const;

 private:
  UniqueFd socket_;
  pid_t pid_ = 0;
};

}  // namespace xprof
