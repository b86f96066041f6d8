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

  // Makes the first run's stream follow this machine's wall clock instead of the target's.
  void MeasureClockOffset();
  // `member` numbers the streams in the result. Throws if the first run never began, and else returns how the
  // app ended in it.
  ExitRecord Execute(const ResultDir& result, unsigned member);

 private:
  // Sends the app and the tracers where they are needed, and makes `run` the next request of the plan.
  void PrepareRun(unsigned run);
  // False if not all of them were made.
  bool ExecuteLaterRuns(const ResultDir& result, unsigned member, Outcome previous);

  const TargetOptions target_;
  CollectionPlan plan_;
  ImageStore& store_;
  std::unique_ptr<Agent> agent_;
  std::vector<StartRequest> runs_;
};

}  // namespace xprof
