#include "host/cli/options.h"

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/remote/target_name.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

using Text = const std::string&;

constexpr unsigned kOnTarget = kCollect | kSelfTest | kTargetInfo | kListEvents;
constexpr unsigned kOnResult = kCollect | kReport | kFinalize;
constexpr unsigned kLaunching = kCollect | kSelfTest;
constexpr unsigned kAny = kOnTarget | kOnResult;

constexpr Named<Format> kFormats[] = {
    {"text", Format::kText}, {"csv", Format::kCsv}, {"json", Format::kJson}};
constexpr Named<bool> kDeferrals[] = {{"full", false}, {"fast", false}, {"deferred", true}, {"none", true}};

constexpr Named<double> kDurations[] = {{"veryshort", 0.1}, {"short", 1}, {"medium", 10}, {"long", 100}};

void Nothing(Command& /*command*/, Text /*value*/) {}

fs::path ExistingDirectory(Text value) {
  std::error_code ignored;
  if (!fs::is_directory(value, ignored)) Warn("There is no directory " + value + " to search.");
  return fs::absolute(value);
}

void SetTarget(Command& command, Text value) {
  TargetName::Parse(value);
  command.target.name = value;
}

void SetEnvironment(Command& command, Text value) {
  if (!Contains(value, "=") || value[0] == '=')
    throw UsageError("'" + value + "' is not an environment setting", "write -env NAME=VALUE");
  command.plan.request.app.environment.push_back(value);
}

void SetDelimiter(Command& command, Text value) {
  constexpr Named<const char*> kNames[] = {
      {"comma", ","}, {"semicolon", ";"}, {"colon", ":"}, {"tab", "\t"}, {"\\t", "\t"}};
  const bool is_literal = value.size() == 1 && value.find_first_of("\"\n\r?") == std::string::npos;
  command.report_options.style.delimiter = is_literal ? value : Choose(kNames, value, "delimiter").value;
}

void SetGrouping(Command& command, Text value) {
  for (const std::string& name : Split(value, ','))
    command.report_options.group_by.push_back(&FindDimension(Trim(name)));
}

void SetSourceObject(Command& command, Text value) {
  const std::string name = value.substr(value.find('=') + 1);
  if (!(value.starts_with("function=") || value.starts_with("computing-task=")) || name.empty()) {
    throw UsageError("'" + value + "' is not a source object", "write -source-object function=NAME");
  }
  command.report_options.source_function = name;
}

constexpr Option kOptions[] = {
    {"collect", "c", "TYPE", kCollect, "Profile the app, and print the summary on stdout",
     [](Command& command, Text value) { command.analysis = &Choose(Analyses(), value, "analysis type"); },
     true},
    {"collect-with", "", "runsa|runss", kCollect, "The same, for a run with events of your own choice",
     [](Command& command, Text value) { command.analysis = &Choose(Analyses().last(2), value, "collector"); },
     true},
    {"report", "R", "NAME", kReport, "Print a report of a result",
     [](Command& command, Text value) { command.report = &Choose(Reports(), value, "report"); }, true},
    {"finalize", "I", "", kFinalize, "Resolve a result's symbols again", Nothing, true},
    {"self-test", "", "", kSelfTest, "Check the installation and a target by profiling ls", Nothing, true},
    {"target-info", "", "", kTargetInfo, "Describe a target", Nothing, true},
    {"list-events", "", "", kListEvents, "List the events that a target can count; a PATTERN may follow",
     Nothing, true},
    {"knob-list", "", "", kHelp, "Describe the analysis types and knobs", Nothing, true},
    {"help", "h", "", kHelp, "Print this help, or that of an action: -help collect, -help report", Nothing,
     true},
    {"version", "V", "", kVersion, "Print the version", Nothing, true},

    {"target", "", "HOST", kOnTarget, "Run there: an ssh_config alias or [user@]host[:port]", SetTarget},
    {"ssh-config", "", "FILE", kOnTarget, "Read this instead of ~/.ssh/config; also XPROF_SSH_CONFIG",
     [](Command& command, Text value) { command.target.ssh_config = value; }},
    {"ssh-command", "", "COMMAND", kOnTarget, "Log in with this command, such as 'ssh -K'",
     [](Command& command, Text value) { command.target.ssh_command = value; }},
    {"target-tmp-dir", "", "DIR", kOnTarget, "Keep the agent and uploads there on the target",
     [](Command& command, Text value) { command.target.tmp_dir = value; }},
    {"env", "", "NAME=VALUE", kLaunching, "Set a variable for the app; repeatable", SetEnvironment},
    {"app-working-dir", "", "DIR", kLaunching, "Run the app there",
     [](Command& command, Text value) { command.plan.request.app.working_dir = value; }},
    {"knob", "k", "NAME=VALUE", kLaunching, "Tune the analysis; see -help collect",
     [](Command& command, Text value) { command.knobs.push_back(value); }},
    {"allow-multiple-runs", "", "", kCollect,
     "Rerun the app instead of multiplexing events, and for exact call counts",
     [](Command& command, Text value) { command.plan.events.may_rerun = ParseBool(value); }},
    {"target-duration-type", "", "veryshort|short|medium|long", kCollect,
     "Multiply every period by 0.1, 1, 10 or 100",
     [](Command& command, Text value) {
       command.plan.duration_scale = Choose(kDurations, value, "duration type").value;
     }},
    {"finalization-mode", "", "full|deferred", kCollect | kFinalize,
     "deferred leaves symbols for later, and prints no summary",
     [](Command& command, Text value) {
       command.plan.defers_symbols = Choose(kDeferrals, value, "finalization mode").value;
     }},
    {"summary", "", "", kCollect, "Print the summary after the run; -no-summary drops it",
     [](Command& command, Text value) { command.prints_summary = ParseBool(value); }},
    {"return-app-exitcode", "", "", kCollect, "Exit with the app's status",
     [](Command& command, Text value) { command.returns_app_exit_code = ParseBool(value); }},

    {"result-dir", "r", "DIR", kOnResult, "The result: r@@@{at} for a new one, else the latest",
     [](Command& command, Text value) { command.results.push_back(value); }},
    {"user-data-dir", "", "DIR", kOnResult | kSelfTest, "Where results are, if not in the current directory",
     [](Command& command, Text value) { command.user_data_dir = value; }},
    {"search-dir", "", "DIR", kOnResult | kSelfTest,
     "Look there for binaries, libraries and debug files; repeatable",
     [](Command& command, Text value) { command.paths.binaries.push_back(ExistingDirectory(value)); }},
    {"source-search-dir", "", "DIR", kOnResult, "Look there for sources that have moved; repeatable",
     [](Command& command, Text value) { command.paths.sources.push_back(ExistingDirectory(value)); }},
    {"sysroot", "", "DIR", kOnResult | kSelfTest, "A copy of the target's file system",
     [](Command& command, Text value) { command.paths.sysroot = ExistingDirectory(value); }},

    {"format", "", "text|csv|json", kAny & ~kFinalize, "The output's format",
     [](Command& command, Text value) {
       command.report_options.style.format = Choose(kFormats, Lower(value), "format").value;
     }},
    {"csv-delimiter", "", "CHAR", kAny & ~kFinalize,
     "A character, comma, semicolon, colon or tab (the default)", SetDelimiter},
    {"report-output", "", "FILE", kReport, "Write there instead of to stdout",
     [](Command& command, Text value) { command.report_output = value; }},
    {"group-by", "", "A,B,...", kReport, "What a row stands for; see -help report", SetGrouping},
    {"source-object", "", "function=NAME", kReport,
     "One function by line, or by instruction with -group-by address", SetSourceObject},
    {"metric", "", "NAME", kReport, "The event or metric that weighs and sorts the report",
     [](Command& command, Text value) { command.metric = value; }},
    {"limit", "", "N", kReport, "Print only the first rows",
     [](Command& command, Text value) { command.report_options.limit = ParseCount(value, "-limit", 1); }},
    {"inline-mode", "", "on|off", kOnResult, "Show inlined functions as frames; on by default",
     [](Command& command, Text value) { command.report_options.query.show_inlined = ParseBool(value); }},
    {"quiet", "q", "", kAny, "Print only warnings and errors",
     [](Command& /*command*/, Text value) { SetQuiet(ParseBool(value)); }},
};

}  // namespace

std::span<const Option> Options() { return kOptions; }

}  // namespace xprof
