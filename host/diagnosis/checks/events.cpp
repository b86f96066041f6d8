// Whether the events that were asked for, and the formulas over them, can be trusted.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"
#include "host/model/arithmetic.h"
#include "host/model/sides.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Multiplexing changes the events at each tick, so an event gets onto the counters some 25 times in this.
constexpr uint64_t kTrustedNs = 100 * kMillisecond;

bool IsMultiplexed(const MetricInfo& metric) {
  return metric.IsEvent() && metric.running_ns < metric.enabled_ns;
}

// The events that took turns on the counters.
struct Multiplexing {
  uint64_t event_count = 0;
  uint64_t longest_running_ns = 0;
};

Multiplexing MultiplexingOf(const Profile& profile) {
  Multiplexing multiplexing;
  multiplexing.event_count = static_cast<uint64_t>(std::ranges::count_if(profile.metrics, IsMultiplexed));
  for (const MetricInfo& metric : profile.metrics) {
    if (!IsMultiplexed(metric)) continue;
    multiplexing.longest_running_ns = std::max(multiplexing.longest_running_ns, metric.running_ns);
  }
  return multiplexing;
}

// Even with one counter, each of the events would get an equal part of the time. Many threads add up to a
// long time on the counters, however small that part is.
bool IsStarved(const MetricInfo& metric, const Multiplexing& multiplexing) {
  if (!IsMultiplexed(metric)) return false;
  const uint64_t fair_ns = metric.enabled_ns / multiplexing.event_count;
  if (metric.running_ns >= fair_ns / 2) return false;

  // A short run may end before an event's turn has come, and has its own warning.
  const bool had_time_for_turns = fair_ns >= kTrustedNs / 2;
  const bool did_another_have_many_turns =
      metric.enabled_ns >= kTrustedNs && multiplexing.longest_running_ns >= kTrustedNs;
  return had_time_for_turns || did_another_have_many_turns;
}

bool IsDefinedAlike(const Profile& profile, const std::string& name) {
  const FormulaRecord* first = profile.formula_sets.front().Find(name);
  return std::ranges::all_of(profile.formula_sets,
                             [&](const FormulaSet& set) { return AreSameFormula(first, set.Find(name)); });
}

}  // namespace

void CheckEvents(const Profile& profile, Findings& findings) {
  const Multiplexing multiplexing = MultiplexingOf(profile);
  std::vector<std::string> starved;
  std::vector<std::string> brief;
  std::vector<std::string> silent;
  for (const MetricInfo& metric : profile.metrics) {
    if (!metric.IsEvent() || metric.kind == MetricKind::kCopy) continue;
    if (IsStarved(metric, multiplexing)) {
      starved.push_back(
          fmt::format("{} ({:.2g} %)", metric.name, Percent(metric.running_ns, metric.enabled_ns)));
    } else if (metric.running_ns < std::min(metric.enabled_ns, kTrustedNs)) {
      brief.push_back(metric.name);
    }
    if (metric.IsSampled() && metric.sample_count == 0 && !metric.NeverRan()) {
      silent.push_back(fmt::format("{} ({} of {})", metric.name, metric.counted, metric.period));
    }
  }

  if (!starved.empty()) {
    findings.push_back(Warning(
        "These events got far less than their share of time on the counters, so their scaled counts cannot "
        "be trusted: " +
        Join(starved, ", ") + ". Pass -allow-multiple-runs, or end other programs that use the counters."));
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

  if (!SidesOf(profile).empty()) {
    findings.push_back(Note(fmt::format(
        "The sides do not share a formula for {}. Each side's part of the summary has its own value.",
        Join(names, ", "))));
    return;
  }

  const char* remedy = profile.IsCountedOnly() ? "Profile each kind of target on its own."
                                               : "-report hotspots -group-by host gives each host's own.";
  findings.push_back(Warning(fmt::format(
      "The targets do not all have the same formula for {}, so these have no value where such targets are "
      "added up. {}",
      Join(names, ", "), remedy)));
}

}  // namespace xprof
