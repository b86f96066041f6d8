#include "host/report/advice_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/advice/advice.h"
#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/report/arrange.h"
#include "host/report/cell_text.h"
#include "host/report/titles.h"

namespace xprof {
namespace {

constexpr std::pair<Activity, const char*> kActivityTitles[] = {
    {Activity::kOwnCode, "Own Code Time"},
    {Activity::kLibrary, "Library Time"},
    {Activity::kAllocation, "Allocation Time"},
    {Activity::kLock, "Lock Time"},
    {Activity::kOpenMpWaiting, "OpenMP Waiting Time"},
    {Activity::kMpi, "MPI Time"},
    {Activity::kPageFault, "Page Fault Time"},
    {Activity::kSystemCall, "System Call Time"},
    {Activity::kOtherKernel, "Other Kernel Time"},
};
static_assert(std::size(kActivityTitles) == kActivityCount);

std::string TimeWithPercent(uint64_t time_ns, uint64_t whole_ns) {
  return fmt::format("{} ({})", TextOf(Cell::Time(time_ns)), TextOf(Cell::Share(time_ns, whole_ns)));
}

std::vector<Row> RowsOfAdvice(const TimeUse& use) {
  std::vector<Row> rows;
  for (const Finding& finding : Advise(use)) {
    rows.push_back({.cells = {Cell::Text(finding.text), Cell::Time(finding.time_ns),
                              Cell::Share(finding.time_ns, std::max(use.WholeNs(), finding.time_ns)),
                              Cell::Text(finding.where), Cell::Text(finding.next_step)},
                    .weight = finding.time_ns});
  }
  return rows;
}

// A table would cut the sentences to the width of a terminal, so each row becomes a paragraph.
void WriteAsParagraphs(const Table& table, Output& out) {
  const char* separator = "";
  table.rows([&](const Row& row) {
    out.Write(separator + Printable(row.cells.front().text) + "\n");
    for (size_t column = 1; column < table.columns.size(); ++column) {
      out.Write(fmt::format("    {}: {}\n", table.columns[column], TextOf(row.cells[column])));
    }
    separator = "\n";
    return out.HasReader();
  });
}

}  // namespace

void WriteAdvice(const Profile& profile, const ReportOptions& options, Output& out) {
  const std::optional<TimeUse> use = MeasureTimeUse(profile);
  std::vector<Row> rows = use ? RowsOfAdvice(*use) : std::vector<Row>();
  if (!use) {
    Warn(
        "Advice comes from samples of CPU time, which this report lacks. Profile with -collect hotspots, and "
        "leave out -show-as samples.");
  } else if (rows.empty()) {
    Say("No rule found anything to change. -report hotspots -group-by loop shows where the time is.");
  }

  const Table table =
      Table::Of({"Finding", title::kTime, "Share (%)", "Where", "Next Step"}, std::move(rows));
  if (options.style.format == Format::kText) {
    WriteAsParagraphs(Arrange(table, options), out);
  } else {
    ArrangeAndWrite(table, options, out);
  }
}

void AddTimeByActivity(const TimeUse& use, Outline& outline) {
  for (const auto& [activity, name] : kActivityTitles) {
    const uint64_t time_ns = use.NsOf(activity);
    if (time_ns == 0) continue;
    outline.AddDetail(name, Cell::Time(time_ns)).value_for_people =
        TimeWithPercent(time_ns, use.profile.CpuTime()->sampled);
  }
}

void AddConcurrency(const TimeUse& use, Outline& outline) {
  if (!use.concurrency) return;
  const Concurrency& concurrency = *use.concurrency;
  outline.AddItem("Not Running Time", Cell::Time(concurrency.not_running_ns));
  outline.AddItem("Cores Used", Cell::Ratio(concurrency.cores_used)).value_for_people =
      fmt::format("{:.2f} of {}", concurrency.cores_used, concurrency.core_count);
}

void AddFirstAdvice(const TimeUse& use, Outline& outline) {
  constexpr size_t kMostFindings = 3;
  std::vector<Finding> findings = Advise(use);
  findings.resize(std::min(findings.size(), kMostFindings));
  for (const Finding& finding : findings) {
    const std::string place = finding.where == kUnknownName ? "" : ", at " + finding.where;
    const std::string amount = TimeWithPercent(finding.time_ns, std::max(use.WholeNs(), finding.time_ns));
    outline.AddNotice(Outline::Role::kAdvice,
                      fmt::format("{}. {}{}. {}", finding.text, amount, place, finding.next_step));
  }
}

}  // namespace xprof
