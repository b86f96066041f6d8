// One collection on one or several targets at once.
#pragma once

#include <functional>

#include "host/collect/target_run.h"

namespace xprof {

// `targets` may have several names, with commas between them. The result is made once one of them is ready. A
// target that fails leaves the result incomplete; if all do, there is none, and this throws.
ResultDir CollectOnTargets(const TargetOptions& targets, const CollectionPlan& plan, ImageStore& store,
                           const std::function<ResultDir()>& make_result);

}  // namespace xprof
