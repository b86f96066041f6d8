// The options that say what to profile, for how long, and how.
#include <algorithm>

#include "host/base/choices.h"
#include "host/base/values.h"
#include "host/cli/option_values.h"
#include "host/cli/options.h"
#include "host/cli/options/strategy.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void SetTargetPid(Command& command, const std::string& value) {
  // No process has a pid beyond that of a pid_t, so the target will say that there is none.
  const uint64_t pid = std::min<uint64_t>(ParseCount(value, "-target-pid", /*least=*/1), INT32_MAX);
  command.plan.request.scope.pid = static_cast<uint32_t>(pid);
}

// Each item is N or FIRST-LAST.
void AddRanks(Command& command, const std::string& value) {
  // Beyond any job. It keeps a mistyped range from filling memory.
  constexpr uint64_t kHighestRank = 1 << 22;
  for (const std::string& item : ListItems(value)) {
    const size_t dash = item.find('-');
    const uint64_t first = ParseCount(item.substr(0, dash), "-ranks");
    const uint64_t last =
        dash == std::string::npos ? first : ParseCount(item.substr(dash + 1), "-ranks", first);
    for (uint64_t rank = first; rank <= std::min(last, kHighestRank); ++rank) {
      command.ranks.insert(static_cast<uint32_t>(rank));
    }
  }
}

void SetDuration(Command& command, const std::string& value) {
  command.plan.request.schedule.duration_ns =
      value == "unlimited" ? 0 : ParseSecondsAsNs(value, "-duration", /*least_seconds=*/0.001);
  command.names_duration = true;
}

void SetResumeAfter(Command& command, const std::string& value) {
  Schedule& schedule = command.plan.request.schedule;
  schedule.resume_after_ns = ParseSecondsAsNs(value, "-resume-after");
  schedule.starts_paused = schedule.resume_after_ns != 0;
}

void SetDataLimit(Command& command, const std::string& value) {
  constexpr double kBytesPerMegabyte = 1e6;
  const double megabytes = ParseReal(value, "-data-limit", /*least=*/0, /*most=*/1e9);
  command.plan.data_limit_bytes = static_cast<uint64_t>(megabytes * kBytesPerMegabyte);
}

void AddEnvironmentSetting(Command& command, const std::string& value) {
  if (!Contains(value, "=") || value.starts_with('=')) {
    throw UsageError("'" + value + "' is not an environment setting", "write -env NAME=VALUE");
  }
  command.plan.request.app.environment.push_back(value);
}

void SetDurationType(Command& command, const std::string& value) {
  constexpr Named<double> kScales[] = {{"veryshort", 0.1}, {"short", 1}, {"medium", 10}, {"long", 100}};
  command.plan.duration_scale = Choose(kScales, value, "duration type").value;
}

void SetFinalizationMode(Command& command, const std::string& value) {
  constexpr Named<bool> kDefersSymbols[] = {
      {"full", false}, {"fast", false}, {"deferred", true}, {"none", true}};
  command.plan.defers_symbols = Choose(kDefersSymbols, value, "finalization mode").value;
}

constexpr Option kOptionsOfCollections[] = {
    {.name = "target-pid",
     .value = "PID",
     .actions = {Action::kCollect},
     .help = "Attach to this process",
     .apply = SetTargetPid},
    {.name = "target-process",
     .value = "NAME",
     .actions = {Action::kCollect},
     .help = "Attach to the process of this name",
     .apply = [](Command& command,
                 const std::string& value) { command.plan.request.scope.process_name = value; }},
    {.name = "analyze-system",
     .actions = {Action::kCollect},
     .help = "Sample everything on the target",
     .apply =
         [](Command& command, const std::string& value) {
           command.plan.request.scope.is_whole_system = ParseBool(value);
         }},
    {.name = "strategy",
     .value = "PROGRAM:MODE:MODE,...",
     .actions = {Action::kCollect},
     .help = "Whether to profile a program, and its children: each MODE is trace or notrace",
     .apply = AddStrategy},
    {.name = "follow-child",
     .actions = {Action::kCollect},
     .help = "-no-follow-child leaves the app's child processes out",
     .apply = SetFollowChild},
    {.name = "ranks",
     .value = "0,8-15",
     .actions = {Action::kCollect},
     .help = "Inside mpirun or srun: profile only these",
     .apply = AddRanks},
    {.name = "duration",
     .short_name = "d",
     .value = "SECONDS",
     .actions = {Action::kCollect},
     .help = "Stop after so long; a launched app ends then. With no app, sample the whole system",
     .apply = SetDuration},
    {.name = "start-paused",
     .actions = {Action::kCollect},
     .help = "Take no samples until resumed",
     .apply =
         [](Command& command, const std::string& value) {
           command.plan.request.schedule.starts_paused = ParseBool(value);
         }},
    {.name = "resume-after",
     .value = "SECONDS",
     .actions = {Action::kCollect},
     .help = "Start paused, and resume after so long",
     .apply = SetResumeAfter},
    {.name = "data-limit",
     .value = "MB",
     .actions = {Action::kCollect},
     .help = "Stop sampling at this size of a stream; 0, the default, is no limit",
     .apply = SetDataLimit},
    {.name = "env",
     .value = "NAME=VALUE",
     .actions = {Action::kCollect, Action::kSelfTest},
     .help = "Set a variable for the app; repeatable",
     .apply = AddEnvironmentSetting},
    {.name = "app-working-dir",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = {Action::kCollect, Action::kSelfTest},
     .help = "Run the app there",
     .apply = [](Command& command,
                 const std::string& value) { command.plan.request.app.working_dir = value; }},
    {.name = "knob",
     .short_name = "k",
     .value = "NAME=VALUE",
     .completion = Completion::kKnob,
     .actions = {Action::kCollect, Action::kSelfTest},
     .help = "Tune the analysis; see -help collect",
     .apply = [](Command& command, const std::string& value) { command.knobs.push_back(value); }},
    {.name = "allow-multiple-runs",
     .actions = {Action::kCollect},
     .help = "Rerun the app instead of multiplexing events, and for exact call counts",
     .apply = [](Command& command,
                 const std::string& value) { command.plan.events.may_rerun = ParseBool(value); }},
    {.name = "target-duration-type",
     .value = "veryshort|short|medium|long",
     .completion = Completion::kAlternatives,
     .actions = {Action::kCollect},
     .help = "Multiply every period by 0.1, 1, 10 or 100",
     .apply = SetDurationType},
    {.name = "finalization-mode",
     .value = "full|deferred",
     .completion = Completion::kAlternatives,
     .actions = {Action::kCollect, Action::kFinalize},
     .help = "deferred leaves symbols for later, and prints no summary",
     .apply = SetFinalizationMode},
    {.name = "auto-finalize",
     .actions = {Action::kCollect},
     .help = "-no-auto-finalize is -finalization-mode=deferred",
     .apply = [](Command& command,
                 const std::string& value) { command.plan.defers_symbols = !ParseBool(value); }},
    {.name = "summary",
     .actions = {Action::kCollect, Action::kImport, Action::kMerge},
     .help = "Print the summary after the run; -no-summary drops it",
     .apply = [](Command& command, const std::string& value) { command.prints_summary = ParseBool(value); }},
    {.name = "return-app-exitcode",
     .actions = {Action::kCollect},
     .help = "Exit with the app's status",
     .apply = [](Command& command,
                 const std::string& value) { command.returns_app_exit_code = ParseBool(value); }},
};

}  // namespace

std::span<const Option> OptionsOfCollections() { return kOptionsOfCollections; }

}  // namespace xprof
