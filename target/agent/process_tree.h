// The app and everything that it started.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "target/agent/signal_witness.h"

namespace xprof {

// The keeper makes it, and the worker gets a copy by fork. In each, only the main thread uses it, except that
// any thread may make claims and ask about them.
class ProcessTree {
 public:
  explicit ProcessTree(const SignalWitness& witness);

  const SignalWitness& witness() const { return witness_; }

  // Makes orphans among this process's descendants its children. The keeper calls it before its fork, and the
  // worker again. Before Linux 3.4, which cannot do that, it makes room for claims instead.
  void AdoptOrphans();
  bool adopts_orphans() const { return claims_ == nullptr; }

  // The app's own process group, if it has one.
  void SetGroup(pid_t group) { *group_ = group; }

  // Where orphans cannot be adopted, a process stays a member by a claim; see OrphanWatch. A claim does not
  // pass to a later process with the same id.
  void Claim(pid_t pid);
  void Disclaim(pid_t pid);
  bool HasClaimed(pid_t pid) const { return ClaimOn(pid) != kNoClaim; }
  bool IsClaimedAndRunning(pid_t pid) const;
  bool HasRunningClaim() const;

  // This process's live descendants, and the claimed processes with theirs.
  std::vector<pid_t> Members() const;
  // To each of them, once.
  void Signal(int signal) const;
  // To those of them in this process group.
  void SignalGroup(pid_t group, int signal) const;
  // Kills them all and waits for them. Only for the thread that waits for children.
  void KillAndReap() const;

 private:
  static constexpr uint64_t kNoClaim = 0;

  uint64_t ClaimOn(pid_t pid) const;

  const SignalWitness& witness_;
  size_t pid_limit_ = 0;

  // These lie in memory that the keeper and the worker share.
  std::atomic<pid_t>* const group_;          // Zero for none.
  std::atomic<uint64_t>* claims_ = nullptr;  // By pid, up to the limit: the birthmark of the claimed process.
};

}  // namespace xprof
