#include "host/report/regression_gate.h"

#include <fmt/format.h>

#include "host/base/error.h"
#include "host/query/comparison.h"
#include "host/report/cell_text.h"
#include "host/report/grouping.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Such as "solve in libgrid.so".
std::string NameOfComparedRow(const Comparison& both, uint32_t node) {
  if (node == kRootNode) return "the whole";
  std::vector<std::string> names;
  for (const Cell& key : both.nodes()[node].keys) names.push_back(TextOf(key));
  return Join(names, " in ");
}

}  // namespace

std::vector<std::string> FindRegressions(const Profile& baseline, const Profile& current,
                                         const ReportOptions& options, double percent) {
  const Comparison both(baseline, current, options.query, FlatGrouping(options), Comparison::Shape::kFlat);
  const MetricInfo& metric = baseline.metrics[options.query.metric];
  const Comparison::Node& root = both.nodes()[kRootNode];
  const uint64_t baseline_total = root.total.front()[0];
  if (baseline_total == 0) {
    throw Error("the baseline has no " + metric.name, "choose another -metric or -filter");
  }

  std::vector<uint32_t> nodes = root.children;
  nodes.insert(nodes.begin(), kRootNode);
  std::vector<std::string> regressions;
  for (const uint32_t node : nodes) {
    const Comparison::Pair& values = both.nodes()[node].total.front();
    const double growth_percent = 100 * Comparison::Growth(values) / static_cast<double>(baseline_total);
    if (growth_percent <= percent || !both.IsBeyondNoise(values)) continue;

    const auto [before, after] = values;
    regressions.push_back(fmt::format("{} of {} grew from {} to {}, by {:.1f} % of the baseline's total",
                                      metric.name, NameOfComparedRow(both, node),
                                      TextOf(Cell::Amount(before, metric.unit)),
                                      TextOf(Cell::Amount(after, metric.unit)), growth_percent));
  }
  return regressions;
}

}  // namespace xprof
