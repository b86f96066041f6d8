// What a profile knows about each of its streams. A stream is one run of the app on one target or rank.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "host/model/clock_map.h"
#include "host/model/metric_info.h"
#include "host/model/timeline.h"
#include "host/result/chunk_file.h"
#include "target/format/records.h"

namespace xprof {

// One stream's part in a MetricInfo.
struct StreamTotal {
  uint64_t counted = 0;
  uint64_t sampled = 0;
  uint64_t period = 0;
};

// A stream has a clock of its own. The result's clock starts at zero with the first stream.
struct StreamInfo {
  StreamRecord description;
  uint32_t origin = 0;      // In a merged result: which of the manifest's origins it came from.
  bool is_on_card = false;  // It is an offload target's, or was taken with -target and then merged.

  ClockRecord start;
  ClockRecord end;
  uint64_t delay_ns = 0;  // Its start, on the result's clock.
  ClockMap clock_map;     // Empty unless the host followed the stream's clock throughout the run.

  std::optional<ExitRecord> exit;
  std::vector<PauseRecord> pauses;
  std::vector<TrialBuildRecord> trial_builds;
  std::vector<NoteRecord> notes;
  std::vector<GapRecord> gaps;
  std::array<uint64_t, kLossKindCount> losses{};
  uint64_t escaped_ns = 0;  // CPU time of the app's processes that the sampler could not follow.

  bool has_metrics = false;
  std::map<MetricIndex, StreamTotal> totals;
  std::vector<FormulaRecord> formulas;  // Those that this very stream declares.
  uint32_t formula_set = 0;             // Among the profile's, if it has any.

  ChunkDamage damage;
  uint64_t malformed_records = 0;
  bool has_end = false;

  bool IsDamaged() const { return damage.any() || malformed_records > 0; }
  // A stream that broke off at its start is not.
  bool IsDescribed() const { return !description.driver.empty(); }
  // Later runs repeat the app, to count more events or calls.
  bool IsFirstRun() const { return description.run == 0; }
  bool IsSampledByPtrace() const { return description.driver == kPtraceDriverName; }
  // Whether its threads were stopped for each sample, and so have whole stacks and no samples in the kernel.
  bool IsSampledByStops() const { return IsSampledByPtrace() || description.stops_at_overflows; }
  uint64_t Losses(LossKind kind) const { return losses[static_cast<size_t>(kind)]; }
  StreamTotal TotalOf(MetricIndex metric) const;
  uint64_t ElapsedNs() const { return ToResultClock(end.time_ns) - delay_ns; }
  std::vector<TimeRange> PausedRanges() const;
  uint64_t PausedNs() const;

  // A time before the stream's start counts as its start.
  uint64_t ToResultClock(uint64_t stream_time_ns) const;
  // The earliest time on the stream's clock that is not before this one on the result's.
  uint64_t FromResultClock(uint64_t result_time_ns) const;
};

}  // namespace xprof
