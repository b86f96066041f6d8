// The stack of one sample or wait, on its way from a driver into the stream.
#pragma once

#include <cstdint>
#include <vector>

#include "target/base/check.h"
#include "target/record/process_snapshot.h"
#include "target/record/stack_source.h"

namespace xprof {

// It takes four steps, of which only the second can be slow:
//   1. Begin, under the lock, takes a snapshot of the process.
//   2. Collect, without the lock, runs the chain of stack sources.
//   3. Intern, under the lock, gives the ids for the caller's record.
//   4. End, under the same lock, follows the writing of that record.
// It may be destroyed after any step. Declare it before any LockedState, since its destructor may take the
// lock.
class PendingStack {
 public:
  struct Interned {
    uint32_t stack;
    uint32_t thread;
    StackEnd end;
  };

  PendingStack(RecorderContext& context, uint64_t time_ns, TaskId task, const CapturedStack& captured)
      : captured_(captured), process_(context, time_ns, task) {}

  // False when the link is so far behind that the sample is lost.
  XPROF_MUST_USE bool Begin(const LockedState& state);

  void Collect(const std::vector<const StackSource*>& sources);
  // In place of Collect, for a stack that is not known.
  void CollectStandIn(const char* name);

  // It may give up the lock for a while. The ids hold until the lock is next given up.
  Interned Intern(LockedState& state);
  void End(const LockedState& state);

 private:
  void LearnRankIfDue();

  const CapturedStack& captured_;
  ProcessSnapshot process_;
  LinkRoom room_ = LinkRoom::kNone;
  bool is_rank_due_ = false;
};

}  // namespace xprof
