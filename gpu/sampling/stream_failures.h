// Tells the user why a GPU does not measure itself, and what to do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu/sampling/metric_stream.h"

namespace xprof::tracer {

enum class Measurement : uint8_t { kStalls, kCounters };

// What the machine says about the matter.
struct MeasuringRights {
  std::vector<std::string> closed_settings;  // The sysctls that keep ordinary users out.
  bool has_variable = false;                 // The user has set ZET_ENABLE_METRICS.
};

MeasuringRights ReadMeasuringRights();

// A whole warning. `cause` is a clause, and `remedy` is sentences.
std::string WarningOfNoMeasurement(Measurement measurement, const std::string& device,
                                   const std::string& cause, const std::string& remedy);

std::string WarningOfFailure(Measurement measurement, const std::string& device, const StreamFailure& failure,
                             const MeasuringRights& rights);

}  // namespace xprof::tracer
