#include "host/report/side_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/model/arithmetic.h"
#include "host/model/sides.h"
#include "host/query/work_times.h"
#include "host/report/cell_text.h"
#include "host/report/event_summary.h"
#include "host/report/titles.h"
#include "host/report/top_hotspots.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// What the streams of one side add up to. The samples are those that the filters keep.
struct SideTotals {
  std::vector<uint64_t> counted;  // For each metric, as formulas take them.
  uint64_t cpu_ns = 0;
  uint64_t unsampled_cpu_ns = 0;
  uint64_t accounted_cpu_ns = 0;  // It is a part of `cpu_ns`, though no sample was taken of it.
  uint64_t interval_ns = 0;       // The longest. Zero if CPU time was not sampled.
  uint64_t sample_count = 0;
  std::set<std::string> architectures;
  std::set<std::string> drivers;
};

void AddStreamToSide(const Profile& profile, const StreamInfo& stream, SideTotals& sum) {
  sum.architectures.insert(stream.description.architecture);
  sum.drivers.insert(stream.description.driver);
  const bool has_formula_set = stream.has_metrics && !profile.formula_sets.empty();
  if (has_formula_set) sum.counted[profile.formula_sets[stream.formula_set].presence] = 1;

  for (const auto& [metric, total] : stream.totals) {
    sum.counted[metric] += total.counted;
    if (profile.metrics[metric].role != MetricRole::kCpuTime) continue;
    sum.unsampled_cpu_ns += SaturatingSubtract(total.counted, total.sampled);
    sum.interval_ns = std::max(sum.interval_ns, total.period);
    sum.cpu_ns += total.period != 0 ? total.sampled : total.counted;
  }
}

SideTotals TotalsOfSide(const Profile& profile, const Side& side) {
  SideTotals sum{.counted = std::vector<uint64_t>(profile.metrics.size())};
  for (size_t index = 0; index < profile.streams.size(); ++index) {
    if (side.has_stream[index]) AddStreamToSide(profile, profile.streams[index], sum);
  }
  for (const Sample& sample : profile.samples) {
    const bool is_of_side = side.has_stream[profile.threads[sample.thread].stream];
    if (!is_of_side || !profile.IsSampled(sample)) continue;
    sum.sample_count += sample.count;
    if (sample.end == StackEnd::kNotSampled) sum.accounted_cpu_ns += sample.weight;
  }
  return sum;
}

std::string KindOf(const Side& side) { return side.is_card ? "Card" : title::Of(DimensionId::kHost); }

// Such time has no place on the clock, so it is missing from the time that its side worked.
void MentionUnplacedWork(const Side& side, const SideTotals& totals, Outline& outline) {
  constexpr double kLeastPercent = 5;
  constexpr uint64_t kLeastNs = 50 * kMillisecond;
  const uint64_t unsampled_ns = totals.unsampled_cpu_ns;
  const double percent = Cell::Share(unsampled_ns, totals.cpu_ns + unsampled_ns).real;
  if (unsampled_ns < kLeastNs || percent < kLeastPercent) return;
  outline.AddNotice(Outline::Role::kNote,
                    fmt::format("{} of CPU time on {} has no sample, so that side may have worked for up to "
                                "so much longer than these times say.",
                                TextOf(Cell::Time(unsampled_ns)), side.name));
}

// Empty if a card's clock was not followed, as for a result that was taken apart.
Cell ClockErrorOfCards(const Profile& profile) {
  uint64_t error_ns = 0;
  for (const StreamInfo& stream : profile.streams) {
    if (!stream.is_on_card || !stream.IsFirstRun() || !stream.IsDescribed()) continue;
    if (stream.clock_map.empty()) return {};
    error_ns = std::max(error_ns, stream.clock_map.error_ns());
  }
  return Cell::Time(error_ns);
}

void AddWorkTimes(const Profile& profile, const WorkTimes& times, Outline& outline) {
  outline.AddItem("Only Host Working", Cell::Time(times.only_host_ns));
  outline.AddItem("Only Card Working", Cell::Time(times.only_card_ns));
  outline.AddItem("Both Working", Cell::Time(times.both_ns));
  outline.AddItem("Neither Working", Cell::Time(times.neither_ns));
  outline.AddItem("Not Observed", Cell::Time(times.unobserved_ns));
  outline.AddItem("Time Resolution", Cell::Time(times.resolution_ns));

  Outline::Entry& error = outline.AddItem("Clock Error", ClockErrorOfCards(profile));
  error.value_for_people =
      error.value.IsNumber()
          ? fmt::format("at most {:.3f} ms", static_cast<double>(error.value.count) / kMillisecond)
          : "unknown";
}

// Each name starts with the kind of side, so that a script which looks a value up by name still finds the
// whole result's.
void AddSide(const Profile& profile, const ReportOptions& options, const Side& side, const SideTotals& totals,
             Outline& outline) {
  const std::string prefix = KindOf(side) + " ";
  outline.AddSection(KindOf(side), Cell::Text(side.name));
  // Where samples are counted and not weighed, the count below says all.
  const bool has_cpu_time = totals.interval_ns != 0 || totals.cpu_ns != 0;
  if (has_cpu_time && profile.CpuTime()->unit == Unit::kNanoseconds) {
    outline.AddItem(prefix + TitleOf(MetricRole::kCpuTime), Cell::Time(totals.cpu_ns));
    outline.AddItem(prefix + title::kUnsampledCpuTime,
                    Cell::Time(totals.unsampled_cpu_ns + totals.accounted_cpu_ns));
  }
  AddFormulasOfPart(profile, options, totals.counted, prefix, outline);
  outline.AddItem(prefix + title::kSampleCount, Cell::Count(totals.sample_count));
  if (totals.interval_ns != 0) {
    outline.AddItem(prefix + title::kSamplingInterval, Cell::Time(totals.interval_ns));
  }
  const auto list_of = [](const std::set<std::string>& names) {
    return Cell::Text(Join({names.begin(), names.end()}, ", "));
  };
  outline.AddItem(prefix + title::kCollectorType, list_of(totals.drivers));
  outline.AddItem(prefix + title::kArchitecture, list_of(totals.architectures));

  if (totals.sample_count == 0 && totals.accounted_cpu_ns == 0) return;
  ReportOptions of_side = options;
  of_side.query.has_stream = side.has_stream;
  const std::string place = side.is_card ? prefix + side.name : KindOf(side);
  outline.AddTable(fmt::format("{} on {}", title::kTopHotspots, place), TopHotspots(profile, of_side));
}

}  // namespace

void AddSideSummaries(const Profile& profile, const ReportOptions& options, Outline& outline) {
  const std::vector<Side> sides = SidesOf(profile);
  if (sides.empty()) return;
  std::vector<SideTotals> totals;
  totals.reserve(sides.size());
  for (const Side& side : sides) totals.push_back(TotalsOfSide(profile, side));

  outline.AddSection("Host and Card");
  if (const std::optional<WorkTimes> times = WorkTimesOf(profile)) {
    AddWorkTimes(profile, *times, outline);
    for (size_t index = 0; index < sides.size(); ++index) {
      MentionUnplacedWork(sides[index], totals[index], outline);
    }
  } else {
    outline.AddNotice(Outline::Role::kNote,
                      "When each side worked is not shown. That takes CPU time from samples, and the time of "
                      "day, on every side.");
  }

  for (size_t index = 0; index < sides.size(); ++index) {
    AddSide(profile, options, sides[index], totals[index], outline);
  }
}

}  // namespace xprof
