// Tells which signals have reached the app without our help.
//
// A process cannot tell whether a signal was sent to it alone, to its group or to every process of its job.
// The witness is an idle process in the app's group, so it gets the last two kinds and not the first. Its
// name has no "xprof" in it, or it would also get what 'pkill xprof' sends, which the app does not.
#pragma once

#include <sys/types.h>

#include <vector>

#include "target/base/posix.h"

namespace xprof {

// Not zero, which is the id of a group whose leader is outside our pid namespace.
constexpr pid_t kNoGroup = -1;

struct Sighting {
  int signal = 0;
  pid_t sender = 0;
  pid_t followed_group = kNoGroup;  // What Follow() had last said.
  uint64_t time_ns = 0;
};

class SignalWitness {
 public:
  // Forks, so call it before any thread starts, with all signals blocked. Overwrites the child's `argv`.
  explicit SignalWitness(char** argv);

  // The witness joins this process group, or else leaves ours, which the app has left too.
  void Follow(pid_t group) const;
  // Those since the last call. Never waits.
  std::vector<Sighting> TakeSightings() const;
  // Only for the process that made it.
  void KillAndReap() const;

 private:
  UniqueFd socket_;
  pid_t pid_ = 0;
};

}  // namespace xprof
