// All the runs of a collection on one target.
#pragma once

#include <memory>
#include <vector>

#include "host/collect/collection.h"
#include "host/result/result_dir.h"

namespace xprof {

// Most collections run the app once. With -allow-multiple-runs there may be more runs, each with an agent and
// a stream of its own. One thread at a time may use this.
class TargetRun {
 public:
  // Does all that can be done before the app starts, so that several targets can start together.
  TargetRun(TargetOptions target, CollectionPlan plan, ImageStore& store);

  // `member` numbers the streams in the result. Throws if the first run never began, and else returns how the
  // app ended in it.
  ExitRecord Execute(const ResultDir& result, unsigned member, const RunHooks& hooks = {});
  // Makes only the run that is prepared, which at first is the first.
  Outcome CollectPreparedRun(const ResultDir& result, unsigned member, const RunHooks& hooks);

  // That of the first run. Any thread may use it, as long as no later run begins.
  Link& link() { return agent_->link(); }

 private:
  // Sends the app and the tracers where they are needed, and makes `run` the next request of the plan.
  void PrepareRun(unsigned run);
  // False if not all of them were made.
  bool ExecuteLaterRuns(const ResultDir& result, unsigned member, const RunHooks& hooks, Outcome previous);

  const TargetOptions target_;
  CollectionPlan plan_;
  ImageStore& store_;
  std::unique_ptr<Agent> agent_;
  std::vector<StartRequest> runs_;
  ClockPairRecord clock_pair_;  // From before the prepared run.
};

}  // namespace xprof
