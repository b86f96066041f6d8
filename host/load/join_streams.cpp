#include "host/load/join_streams.h"

#include <algorithm>
#include <vector>

#include "host/load/device_names.h"
#include "host/load/formula_sets.h"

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

}  // namespace

void JoinStreams(Profile& profile) {
  PutOnOneClock(profile.streams);
  NameDevices(profile);
  BindFormulas(profile);
}

}  // namespace xprof
