// The app and everything that it started.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <vector>

#include "target/agent/signal_witness.h"

namespace xprof {

// Makes orphans among our descendants our children. Does nothing before Linux 3.4.
void AdoptOrphans();

// The keeper makes it, and the worker gets a copy by fork. In each, only the main thread uses it.
class ProcessTree {
 public:
  explicit ProcessTree(const SignalWitness& witness);

  const SignalWitness& witness() const { return witness_; }

  // The app's own process group, if it has one. It is how orphans are found where they cannot be adopted.
  void SetGroup(pid_t group) { *group_ = group; }

  // This process's live descendants.
  static std::vector<pid_t> Members();
  // To each of them, once.
  void Signal(int signal) const;
  // To those of them in this process group.
  static void SignalGroup(pid_t group, int signal);
  // Kills them all and waits for them. Only for the thread that waits for children.
  void KillAndReap() const;

 private:
  const SignalWitness& witness_;
  std::atomic<pid_t>* group_;  // Zero for none. It lies in memory that the keeper and the worker share.
};

}  // namespace xprof
