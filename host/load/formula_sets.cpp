#include "host/load/formula_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// Far more than the kinds of CPU in one job. Each set widens every node of every query.
constexpr size_t kMaxFormulaSets = 64;

using OriginHostAndRank = std::tuple<uint32_t, std::string, int64_t>;

OriginHostAndRank TargetOf(const StreamInfo& stream) {
  return {stream.origin, stream.description.host, stream.description.rank};
}

bool SetsAgree(const Profile& profile, const FormulaSet& first, const FormulaSet& second) {
  return std::ranges::all_of(profile.formulas, [&](const FormulaRecord& formula) {
    return AreSameFormula(first.Find(formula.name), second.Find(formula.name));
  });
}

uint32_t AddFormulaSet(const Profile& profile, FormulaSet set, std::vector<FormulaSet>& sets) {
  // The streams beyond the limit share a set without formulas, so they get no values and no wrong ones.
  if (sets.size() >= kMaxFormulaSets) set.formulas.clear();
  for (uint32_t index = 0; index < sets.size(); ++index) {
    if (SetsAgree(profile, sets[index], set)) return index;
  }
  sets.push_back(std::move(set));
  return NextIndex(sets) - 1;
}

MetricIndex AddPresenceMetric(Profile& profile, size_t set) {
  MetricInfo metric;
  metric.name = fmt::format("[Samples under formula set {}]", set + 1);
  metric.unit = Unit::kEvents;
  metric.kind = MetricKind::kCopy;
  metric.counted = 1;  // Every set has a part in the totals.
  profile.metrics.push_back(std::move(metric));
  return static_cast<MetricIndex>(profile.metrics.size() - 1);
}

}  // namespace

void BindFormulas(Profile& profile) {
  if (profile.formulas.empty()) return;

  // A target's later runs count further events for the formulas of its first, and need not repeat them.
  std::map<OriginHostAndRank, const StreamInfo*> first_runs;
  for (const StreamInfo& stream : profile.streams) {
    if (stream.IsFirstRun()) first_runs.try_emplace(TargetOf(stream), &stream);
  }

  std::vector<FormulaSet> sets;
  for (StreamInfo& stream : profile.streams) {
    if (!stream.has_metrics) continue;  // It adds nothing to any value.
    const auto first_run = first_runs.find(TargetOf(stream));
    const bool borrows = !stream.IsFirstRun() && first_run != first_runs.end();
    const StreamInfo& declaring = borrows ? *first_run->second : stream;
    stream.formula_set = AddFormulaSet(profile, {.formulas = declaring.formulas}, sets);
  }
  if (sets.size() <= 1) return;

  for (size_t index = 0; index < sets.size(); ++index) {
    sets[index].presence = AddPresenceMetric(profile, index);
  }
  profile.formula_sets = std::move(sets);
}

}  // namespace xprof
