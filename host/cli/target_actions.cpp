// The actions that examine a target.
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/cli/actions.h"
#include "host/collect/run_plan.h"
#include "host/pmu/countable_events.h"
#include "host/report/outline.h"
#include "host/report/titles.h"
#include "host/report/writers.h"
#include "host/selftest/self_test.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string WhatAndRemedy(const Problem& problem) { return problem.what + "; " + problem.remedy; }

std::string StageLine(std::string_view stage, const StageResult& result) {
  std::string text = result.detail;
  if (!result.remedy.empty()) text += ". Remedy: " + result.remedy;
  return fmt::format("{:<4}  {:<12}  {}\n", VerdictName(result.verdict), stage, Printable(text));
}

Row StageRow(std::string_view stage, const StageResult& result) {
  return {.cells = {Cell::Text(std::string(stage)), Cell::Text(VerdictName(result.verdict)),
                    Cell::Text(result.detail), Cell::Text(result.remedy)}};
}

std::string DescribeCounters(const TargetInfo& info) {
  if (info.no_counters.failed()) return "none usable: " + WhatAndRemedy(info.no_counters);
  return "counts cycles";
}

std::string DescribeDriver(const DriverStatus& driver) {
  if (driver.unusable.failed()) return "unusable: " + WhatAndRemedy(driver.unusable);
  if (driver.limitation.failed()) return "usable, but " + WhatAndRemedy(driver.limitation);
  return "usable";
}

Outline DescribeTarget(const TargetInfo& info) {
  Outline outline;
  outline.AddSection(title::kComputerName, Cell::Text(info.machine.host));
  outline.AddItem(title::kOperatingSystem, Cell::Text(info.machine.operating_system));
  outline.AddItem(title::kArchitecture, Cell::Text(info.machine.architecture));
  outline.AddItem(title::kCpu, Cell::Text(info.machine.cpu_name));
  outline.AddItem(title::kCpuCount, Cell::Count(info.machine.cpu_count));
  Outline::Entry& memory = outline.AddItem("Memory", Cell::Count(info.memory_bytes));
  memory.value_for_people = fmt::format("{} MiB", info.memory_bytes >> 20);
  outline.AddItem("PMU", Cell::Text(DescribeCounters(info)));
  outline.AddItem("Event Sources", Cell::Text(Join(info.pmus, ", ")));
  outline.AddItem("Paranoid Level", Cell::Text(info.paranoid_level));

  outline.AddSection("Drivers");
  for (const DriverStatus& driver : info.drivers)
    outline.AddItem(driver.name, Cell::Text(DescribeDriver(driver)));
  return outline;
}

}  // namespace

ExitStatus SelfTestAction(const Command& command) {
  const SelfTestOptions options{.target = command.target,
                                .offload_targets = command.offload_targets,
                                .plan = command.plan,
                                .paths = command.paths,
                                .result_parent = command.user_data_dir.empty() ? "." : command.user_data_dir};
  const Style& style = command.report_options.style;
  Output out(STDOUT_FILENO);

  // Text shows each stage as it ends, so that the user sees which one is slow.
  std::vector<Row> rows;
  const bool has_passed = RunSelfTest(options, [&](std::string_view stage, const StageResult& result) {
    if (style.format == Format::kText) {
      out.Write(StageLine(stage, result));
      out.Flush();
    } else {
      rows.push_back(StageRow(stage, result));
    }
  });
  if (style.format != Format::kText) {
    WriteTable(Table::Of({"Stage", "Status", "Detail", "Remedy"}, std::move(rows)), style, out);
  }
  out.Finish();
  return has_passed ? ExitStatus::kOk : ExitStatus::kFailed;
}

ExitStatus ListEventsAction(const Command& command) {
  Agent agent(command.target);
  const auto info = agent.Ask<TargetInfo>(ProbeRequest());
  const std::string pattern = "*" + (command.words.empty() ? "" : command.words.front()) + "*";

  std::vector<Row> rows;
  for (const EventDescription& event : ListCountableEvents(Catalogue(info), GroupTrier(agent))) {
    if (fnmatch(pattern.c_str(), event.name.c_str(), FNM_CASEFOLD) != 0) continue;
    rows.push_back({.cells = {Cell::Text(event.name), Cell::Text(event.description)}});
  }
  if (info.no_counters.failed())
    Warn("There are no hardware events: " + WhatAndRemedy(info.no_counters) + ".");
  if (rows.empty()) Warn("No event that this target can count matches " + pattern + ".");

  Output out(STDOUT_FILENO);
  WriteTable(Table::Of({"Event", "Description"}, std::move(rows)), command.report_options.style, out);
  out.Finish();
  return ExitStatus::kOk;
}

ExitStatus TargetInfoAction(const Command& command) {
  Agent agent(command.target);
  const Outline description = DescribeTarget(agent.Ask<TargetInfo>(ProbeRequest()));

  Output out(STDOUT_FILENO);
  description.Write(command.report_options.style, out);
  out.Finish();
  return ExitStatus::kOk;
}

}  // namespace xprof
