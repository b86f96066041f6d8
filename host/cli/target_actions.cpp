// The actions that examine a target.
#include <fmt/format.h>
#include <fnmatch.h>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/cli/command.h"
#include "host/collect/run_plan.h"
#include "host/report/outline.h"
#include "host/selftest/self_test.h"
#include "target/base/text.h"

namespace xprof {
namespace {

const char* NameOf(Verdict verdict) {
  constexpr const char* kNames[] = {"ok", "warn", "FAIL", "skip"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string Explain(const Problem& problem) { return problem.what + "; " + problem.remedy; }

}  // namespace

int SelfTestAction(Command& command) {
  const Style& style = command.report_options.style;
  Output out(STDOUT_FILENO);
  std::vector<Row> rows;
  const SelfTestOptions options{command.target, command.plan, command.paths,
                                command.user_data_dir.empty() ? "." : command.user_data_dir};
  const bool passed = RunSelfTest(options, [&](std::string_view stage, const StageResult& result) {
    rows.push_back({{Cell::Text(std::string(stage)), Cell::Text(NameOf(result.verdict)),
                     Cell::Text(result.detail), Cell::Text(result.remedy)}});
    if (style.format != Format::kText) return;
    const std::string text = result.detail + (result.remedy.empty() ? "" : ". Remedy: " + result.remedy);
    out.Write(fmt::format("{:<4}  {:<12}  {}\n", NameOf(result.verdict), stage, Printable(text)));
    out.Finish();
  });
  if (style.format != Format::kText)
    WriteTable(Table::Of({"Stage", "Status", "Detail", "Remedy"}, rows), style, out);
  out.Finish();
  return static_cast<int>(passed ? ExitStatus::kOk : ExitStatus::kFailed);
}

int ListEventsAction(Command& command) {
  Agent agent(command.target);
  const auto info = agent.Ask<TargetInfo>(ProbeRequest());
  const std::string pattern = "*" + (command.words.empty() ? "" : command.words[0]) + "*";
  std::vector<Row> rows;
  for (const Label& event : CountableEvents(Catalogue(info), GroupTrier(agent))) {
    if (fnmatch(pattern.c_str(), event.key.c_str(), FNM_CASEFOLD) == 0)
      rows.push_back({{Cell::Text(event.key), Cell::Text(event.value)}});
  }
  if (info.no_counters) Warn("There are no hardware events: " + Explain(info.no_counters) + ".");
  if (rows.empty()) Warn("No event that this target can count matches " + pattern + ".");
  Output out(STDOUT_FILENO);
  WriteTable(Table::Of({"Event", "Description"}, std::move(rows)), command.report_options.style, out);
  out.Finish();
  return 0;
}

int TargetInfoAction(Command& command) {
  Agent agent(command.target);
  const auto info = agent.Ask<TargetInfo>(ProbeRequest());
  Outline outline;
  outline.Add(0, "Computer Name", Cell::Text(info.machine.host));
  outline.Add(1, "Operating System", Cell::Text(info.machine.operating_system));
  outline.Add(1, "Architecture", Cell::Text(info.machine.architecture));
  outline.Add(1, "CPU", Cell::Text(info.machine.cpu_name));
  outline.Add(1, "Logical CPU Count", Cell::Count(info.machine.cpu_count));
  outline.Add(1, "Memory", Cell::Count(info.memory_bytes), fmt::format("{} MiB", info.memory_bytes >> 20));
  outline.Add(1, "PMU",
              Cell::Text(info.no_counters ? "none usable: " + Explain(info.no_counters) : "counts cycles"));
  outline.Add(1, "Event Sources", Cell::Text(Join(info.pmus, ", ")));
  outline.Add(1, "Paranoid Level", Cell::Text(info.paranoid_level));
  outline.Add(0, "Drivers");
  for (const DriverStatus& driver : info.drivers) {
    const std::string usable = driver.limitation ? "usable, but " + Explain(driver.limitation) : "usable";
    outline.Add(1, driver.name,
                Cell::Text(driver.unusable ? "unusable: " + Explain(driver.unusable) : usable));
  }
  Output out(STDOUT_FILENO);
  outline.Write(command.report_options.style, out);
  out.Finish();
  return 0;
}

}  // namespace xprof
