// Whether the events that were asked for, and the formulas over them, can be trusted.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"
#include "target/base/text.h"

namespace xprof {
namespace {

bool IsDefinedAlike(const Profile& profile, const std::string& name) {
  const FormulaRecord* first = profile.formula_sets.front().Find(name);
  return std::ranges::all_of(profile.formula_sets,
                             [&](const FormulaSet& set) { return AreSameFormula(first, set.Find(name)); });
}

}  // namespace

void CheckEvents(const Profile& profile, Findings& findings) {
  // Multiplexing changes the events at each tick, so an event gets onto the counters some 25 times in this.
  constexpr uint64_t kTrustedNs = 100 * kMillisecond;
  std::vector<std::string> brief;
  std::vector<std::string> silent;
  for (const MetricInfo& metric : profile.metrics) {
    if (!metric.IsEvent() || metric.kind == MetricKind::kCopy) continue;
    if (metric.running_ns < std::min(metric.enabled_ns, kTrustedNs)) brief.push_back(metric.name);
    if (metric.IsSampled() && metric.sample_count == 0 && !metric.NeverRan()) {
      silent.push_back(fmt::format("{} ({} of {})", metric.name, metric.counted, metric.period));
    }
  }

  if (!brief.empty()) {
    findings.push_back(
        Warning("The run was too short to trust these events, which took turns on the counters: " +
                Join(brief, ", ") + ". Give the app more work, or pass -allow-multiple-runs."));
  }
  if (!silent.empty() && profile.IsComplete()) {
    findings.push_back(Note("These events never reached their period, so they have no samples: " +
                            Join(silent, ", ") + ". Lower their sa=."));
  }
}

void CheckFormulas(const Profile& profile, Findings& findings) {
  if (profile.formula_sets.empty()) return;
  std::vector<std::string> names;
  for (const FormulaRecord& formula : profile.formulas) {
    if (!IsDefinedAlike(profile, formula.name)) names.push_back(formula.name);
  }

  const char* remedy = profile.IsCountedOnly() ? "Profile each kind of target on its own."
                                               : "-report hotspots -group-by host gives each host's own.";
  findings.push_back(Warning(fmt::format(
      "The targets do not all have the same formula for {}, so these have no value where such targets are "
      "added up. {}",
      Join(names, ", "), remedy)));
}

}  // namespace xprof
