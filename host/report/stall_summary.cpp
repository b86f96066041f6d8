#include "host/report/stall_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "host/report/titles.h"

namespace xprof {
namespace {

struct StallMeaning {
  std::string_view reason;  // As the driver names it, without "Stall".
  const char* meaning;
};

constexpr StallMeaning kStallMeanings[] = {
    {"Sbid",
     "threads waited for the result of an earlier load, store or maths function. Let neighbouring work items "
     "read neighbouring addresses, keep reused data in local memory, or start loads earlier"},
    {"Send",
     "threads waited to send a request to memory or another shared unit, which was busy. Make fewer and "
     "wider memory accesses"},
    {"Dist",
     "instructions waited for the result of one just before them. Break long chains of dependent arithmetic, "
     "as with several accumulators"},
    {"Pipe",
     "instructions waited for an arithmetic pipeline that was busy. The kernel is bound by that arithmetic, "
     "so do less of it, or use narrower types"},
    {"Control",
     "threads waited on branches. Let the work items of a sub-group take the same path, or unroll short "
     "loops"},
    {"Sync", "threads waited at barriers. Use fewer barriers, or give the work items of a group equal work"},
    {"InstrFetch",
     "threads waited for their instructions, which missed the cache. Make the kernel's hot code smaller, by "
     "less unrolling and inlining"},
    {"PSDep",
     "threads waited for earlier pixel shaders, so graphics work shares this GPU. Profile on one that drives "
     "no display"},
    {"Other", "threads waited for something that the GPU does not name, such as a flag register"},
};

std::string ReasonOf(const MetricInfo& metric) {
  return metric.name.substr(std::min(metric.name.size(), std::string_view(kStallReasonPrefix).size()));
}

// The metric of the reason with the most samples. `values` has one for each metric.
std::optional<size_t> LeadingReason(const Profile& profile, std::span<const uint64_t> values) {
  std::optional<size_t> leading;
  for (size_t metric = 0; metric < profile.metrics.size(); ++metric) {
    if (profile.metrics[metric].role != MetricRole::kGpuStallReason || values[metric] == 0) continue;
    if (!leading || values[metric] > values[*leading]) leading = metric;
  }
  return leading;
}

// Groups by function, file and line, with the most samples of the metric first.
Groups LinesByMetric(const Profile& profile, Query query, size_t metric) {
  query.metric = metric;
  return GroupSamples(profile, query,
                      {&GetDimension(DimensionId::kFunctionOnly), &GetDimension(DimensionId::kSourceFile),
                       &GetDimension(DimensionId::kSourceLine)});
}

std::string ExplainReason(const Profile& profile, const Query& query, size_t reason_metric,
                          uint64_t stall_count) {
  const MetricInfo& metric = profile.metrics[reason_metric];
  const std::string reason = ReasonOf(metric);
  const Groups lines = LinesByMetric(profile, query, reason_metric);
  const std::vector<Cell> place = lines.ValuesOf(lines.leaves.front());
  const Cell& line = place[2];
  const std::string where =
      line.IsNumber() ? fmt::format("{} at {}:{}", place[0].text, place[1].text, line.count) : place[0].text;

  const auto* known = std::ranges::find(kStallMeanings, reason, &StallMeaning::reason);
  const std::string meaning = known != std::end(kStallMeanings) ? std::string(": ") + known->meaning : "";
  return fmt::format("{:.0f} % of the stalls are of the kind {}, most of all in {}{}.",
                     Cell::Share(metric.sampled, stall_count).real, reason, where, meaning);
}

Table TopStalls(const Profile& profile, const Groups& lines, MetricIndex stalls) {
  std::vector<Row> rows;
  for (const uint32_t leaf : lines.leaves) {
    const std::span<const uint64_t> values = lines.tree.Self(leaf);
    const std::optional<size_t> reason = LeadingReason(profile, values);
    if (!reason || rows.size() == kSummaryTableRows) break;

    Row& row = rows.emplace_back(Row{.cells = lines.ValuesOf(leaf)});
    row.cells.push_back(Cell::Count(values[stalls]));
    row.cells.push_back(Cell::Text(ReasonOf(profile.metrics[*reason])));
  }
  return Table::Of(
      {title::Of(DimensionId::kFunction), title::Of(DimensionId::kSourceFile),
       title::Of(DimensionId::kSourceLine), TitleOf(MetricRole::kGpuStallSamples), "Leading Reason"},
      std::move(rows));
}

}  // namespace

void AddStallSummary(const Profile& profile, const ReportOptions& options, Outline& outline) {
  const MetricInfo* active = profile.MetricWith(MetricRole::kGpuActiveSamples);
  const std::optional<MetricIndex> stalls = profile.FindMetric(MetricRole::kGpuStallSamples);
  if (active == nullptr || !stalls) return;
  const uint64_t stall_count = profile.metrics[*stalls].sampled;

  outline.AddSection("GPU Execution Units");
  outline.AddItem(active->name, Cell::Count(active->sampled));
  outline.AddItem(profile.metrics[*stalls].name, Cell::Count(stall_count));
  for (const MetricInfo& metric : profile.metrics) {
    const bool is_reason = metric.role == MetricRole::kGpuStallReason;
    if (is_reason && metric.sampled > 0) outline.AddDetail(metric.name, Cell::Count(metric.sampled));
  }

  const Groups lines = LinesByMetric(profile, options.query, *stalls);
  const std::optional<size_t> leading = LeadingReason(profile, lines.tree.Total(kRootNode));
  if (!leading) return;
  if (options.shows_advice) {
    outline.AddNotice(Outline::Role::kAdvice, ExplainReason(profile, options.query, *leading, stall_count));
  }
  outline.AddTable("Top Stalls", TopStalls(profile, lines, *stalls));
}

}  // namespace xprof
