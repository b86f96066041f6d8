// The app and everything that it started.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <vector>

#include "target/agent/signal_witness.h"

namespace xprof {

// Makes orphans among our descendants our children. Does nothing before Linux 3.4.
void AdoptOrphans();

class ProcessTree {
 public:
  // Copies made by fork share the group.
  explicit ProcessTree(const SignalWitness& witness);

  const SignalWitness& witness() const { return witness_; }

  // The app's own process group, if it has one. It is how orphans are found where they cannot be adopted.
  void SetGroup(pid_t group) { *group_ = group; }

  // This process's live descendants.
  static std::vector<pid_t> Members();
  void Signal(int signal) const;
  // To those of them in this process group.
  static void SignalGroup(pid_t group, int signal);
  // Kills them all and waits for them. Only for the thread that waits for children.
  void KillAndReap() const;

 private:
  const SignalWitness& witness_;
  std::atomic<pid_t>* group_;
};

}  // namespace xprof
