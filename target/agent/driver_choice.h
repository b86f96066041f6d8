// Which drivers to try, best first.
#pragma once

#include <memory>
#include <vector>

#include "drivers/perf_event/perf_features.h"
#include "drivers/source/driver.h"

namespace xprof {

struct DriverCandidate {
  std::unique_ptr<Driver> driver;
  Problem why_not_better;  // What to tell the user if this one is taken.
};

SamplingRequest SamplingRequestOf(const StartRequest& request);

std::vector<DriverCandidate> ChooseDrivers(const StartRequest& request, SampleSink& sink);

// What a usable perf_event cannot do here.
Problem PerfLimitation(const PerfFeatures& features);

}  // namespace xprof
