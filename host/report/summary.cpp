#include <fmt/chrono.h>
#include <fmt/format.h>

#include "host/base/escape.h"
#include "host/diagnosis/diagnosis.h"
#include "host/report/columns.h"
#include "host/report/computing_tasks.h"
#include "host/report/event_summary.h"
#include "host/report/outline.h"
#include "host/report/wait_summary.h"
#include "target/base/text.h"

namespace xprof {
namespace {

Cell UtcTime(uint64_t unix_ns) {
  if (unix_ns == 0) return Cell::Text(kUnknownName);
  return Cell::Text(
      fmt::format("{:%H:%M:%S %d/%m/%Y} UTC", fmt::gmtime(static_cast<time_t>(unix_ns / kSecond))));
}

void AddTotals(const Profile& profile, const ReportOptions& options, Outline& outline) {
  outline.Add(0, "Elapsed Time", Cell::Time(profile.ElapsedNs()));
  const MetricInfo* cpu = profile.CpuTime();
  const ExitRecord* exit = profile.Exit();
  if (cpu != nullptr && cpu->period != 0) {
    outline.Add(1, "CPU Time", Cell::Time(cpu->sampled));
    outline.Add(1, "Unsampled CPU Time", Cell::Time(profile.UnsampledCpuNs()));
  } else if (cpu != nullptr || exit != nullptr) {
    const Cell counted = Cell::Time(cpu != nullptr ? cpu->counted : exit->user_ns + exit->system_ns);
    outline.Add(1, "CPU Time", counted);
    outline.Add(1, "Unsampled CPU Time", counted);
  }
  AddWaitTotals(profile, outline);
  AddDerivedMetrics(profile, options.shows_advice, outline);
  outline.Add(1, "Total Thread Count", Cell::Count(profile.ThreadCount()));
  if (const size_t ranks = profile.Ranks().size(); ranks > 0)
    outline.Add(1, "Rank Count", Cell::Count(ranks));
  outline.Add(1, "Paused Time", Cell::Time(profile.streams.empty() ? 0 : profile.streams[0].PausedNs()));
  outline.Add(1, "Sample Count", Cell::Count(profile.SampledCount()));
  if (cpu != nullptr && cpu->period != 0) outline.Add(1, "Sampling Interval", Cell::Time(cpu->period));
  outline.Add(1, "Lost Samples", Cell::Count(profile.LostSampleCount()));
  outline.Add(1, "Incomplete Stacks", Cell::Count(profile.IncompleteStackCount()));
  if (const size_t held = profile.FindMetric(kHoldTimeName);
      held != Profile::kNoMetric && profile.metrics[held].counted != 0) {
    outline.Add(1, kHoldTimeName, Cell::Time(profile.metrics[held].counted));
  }
  outline.Add(1, "Application Exit Code", exit != nullptr ? Cell::Count(exit->code) : Cell(),
              exit != nullptr ? "" : "unknown");
  outline.Add(1, "Result State", Cell::Text(profile.IsComplete() ? "complete" : "incomplete"));
}

void AddTopHotspots(const Profile& profile, const ReportOptions& options, Outline& outline) {
  constexpr size_t kDefaultRows = 5;
  if (profile.samples.empty()) return;
  const Groups groups =
      GroupSamples(profile, options.query, {&FindDimension("function"), &FindDimension("module")});
  const MetricInfo& metric = profile.metrics[options.query.metric];
  const uint64_t total = groups.tree.Total(0)[options.query.metric];
  uint64_t rest = total;
  std::vector<Row> rows;
  const auto add = [&](std::vector<Cell> cells, uint64_t value) {
    cells.insert(cells.end(), {Cell::Amount(value, metric.unit), Cell::Share(value, total)});
    rows.push_back({std::move(cells)});
    rest -= value;
  };
  for (const uint32_t leaf : groups.leaves) {
    if (rest == 0 || rows.size() == (options.limit == SIZE_MAX ? kDefaultRows : options.limit)) break;
    add(groups.ValuesOf(leaf), groups.tree.Self(leaf)[options.query.metric]);
  }
  if (rest > 0) add({Cell::Text("[Others]"), Cell::Text("N/A")}, rest);
  const std::string header = HeaderOf(metric);
  outline.AddTable("Top Hotspots",
                   Table::Of({"Function", "Module", header, "% of " + header + "(%)"}, std::move(rows)));
}

std::vector<std::string> HostNames(const Profile& profile) {
  constexpr size_t kMostNames = 8;
  std::set<std::string> hosts;
  for (const StreamInfo& stream : profile.streams) hosts.insert(stream.description.host);
  hosts.erase("");
  std::vector<std::string> names(hosts.begin(), hosts.end());
  if (names.size() <= kMostNames) return names;
  names.resize(kMostNames);
  names.push_back(fmt::format("and {} more", hosts.size() - kMostNames));
  return names;
}

void AddPlatform(const Profile& profile, Outline& outline) {
  if (profile.streams.empty()) return;
  const StreamInfo& stream = *std::ranges::min_element(
      profile.streams, {}, [](const StreamInfo& one) { return one.description.driver.empty(); });
  const StreamRecord& machine = stream.description;
  outline.Add(0, "Collection and Platform Info");
  outline.Add(1, "Application Command Line", Cell::Text(ShellCommand(machine.command)));
  outline.Add(1, "Operating System", Cell::Text(machine.operating_system));
  outline.Add(1, "Computer Name", Cell::Text(Join(HostNames(profile), ", ")));
  outline.Add(1, "Result Size", Cell::Count(profile.size_bytes),
              fmt::format("{:.1f} KB", static_cast<double>(profile.size_bytes) / 1e3));
  outline.Add(1, "Collection start time", UtcTime(stream.start.unix_ns));
  outline.Add(1, "Collection stop time", UtcTime(stream.end.unix_ns));
  outline.Add(1, "Collector Type", Cell::Text(machine.driver));
  outline.Add(1, "CPU");
  outline.Add(2, "Name", Cell::Text(machine.cpu_name));
  outline.Add(2, "Architecture", Cell::Text(machine.architecture));
  if (machine.cpu_hertz != 0) {
    outline.Add(2, "Frequency", Cell::Count(machine.cpu_hertz),
                fmt::format("{:.3f} GHz", static_cast<double>(machine.cpu_hertz) / 1e9));
  }
  outline.Add(2, "Logical CPU Count", Cell::Count(machine.cpu_count));
}

}  // namespace

void WriteSummary(const Profile& profile, const ReportOptions& options, Output& out) {
  Outline outline;
  AddTotals(profile, options, outline);
  for (const NoteRecord& finding : Diagnose(profile)) {
    const bool is_warning = finding.severity != Severity::kNote;
    if (is_warning ? options.summary_has_warnings : options.shows_advice)
      outline.AddAdvice(is_warning ? "Warning" : "Note", finding.text);
  }
  AddDeviceSummary(profile, options.query, outline);
  AddTopHotspots(profile, options, outline);
  AddTopWaits(profile, options.query, outline);
  AddEventTable(profile, outline);
  AddPlatform(profile, outline);
  outline.Write(options.style, out);
}

}  // namespace xprof
