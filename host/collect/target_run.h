// All the runs of a collection on one target.
#pragma once

#include <deque>
#include <optional>

#include "host/collect/collection.h"
#include "host/result/result_dir.h"

namespace xprof {

class TargetRun {
 public:
  // Does all that can be done before the app starts, so that several targets can start together.
  TargetRun(TargetOptions target, CollectionPlan plan, ImageStore& store);

  void AlignClock();
  // Throws if the first run never began. Returns how the app ended in it.
  ExitRecord Execute(const ResultDir& result, unsigned member);

 private:
  void Place(StartRequest& request);

  const TargetOptions target_;
  CollectionPlan plan_;
  ImageStore& store_;
  std::optional<Agent> agent_;
  std::deque<StartRequest> runs_;
  StartRequest next_;
};

}  // namespace xprof
