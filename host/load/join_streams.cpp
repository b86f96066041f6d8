#include "host/load/join_streams.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "host/load/device_names.h"
#include "host/load/formula_sets.h"
#include "host/load/kernel_labels.h"
#include "host/load/side_names.h"

namespace xprof {
namespace {

// A later run of the app starts at zero again, as does a stream that does not know the wall clock.
bool IsPlacedByWallClock(const StreamInfo& stream) {
  return stream.IsFirstRun() && stream.start.unix_ns != 0;
}

void PutOnOneClock(std::vector<StreamInfo>& streams) {
  uint64_t first_unix_ns = UINT64_MAX;
  for (const StreamInfo& stream : streams) {
    if (IsPlacedByWallClock(stream)) first_unix_ns = std::min(first_unix_ns, stream.start.unix_ns);
  }
  for (StreamInfo& stream : streams) {
    if (IsPlacedByWallClock(stream)) stream.delay_ns = stream.start.unix_ns - first_unix_ns;
  }
}

// A stream of a whole system or user has no total. Its samples would then hide what the other streams missed.
void CountUncountedCpuTime(Profile& profile) {
  const std::optional<MetricIndex> cpu_time = profile.FindMetric(MetricRole::kCpuTime);
  if (!cpu_time || profile.metrics[*cpu_time].counted == 0) return;
  for (StreamInfo& stream : profile.streams) {
    StreamTotal& total = stream.totals[*cpu_time];
    if (total.counted != 0) continue;
    total.counted = total.sampled;
    profile.metrics[*cpu_time].counted += total.sampled;
  }
}

}  // namespace

void JoinStreams(Profile& profile) {
  PutOnOneClock(profile.streams);
  CountUncountedCpuTime(profile);
  NameSides(profile);
  NameDevices(profile);
  CompleteKernelLabels(profile);
  BindFormulas(profile);
}

}  // namespace xprof
