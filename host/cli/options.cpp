#include "host/cli/options.h"

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/cli/option_values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Text = const std::string&;

constexpr unsigned kOnTarget = kCollect | kSelfTest | kTargetInfo | kListEvents;
constexpr unsigned kOnResult = kCollect | kReport | kFinalize | kImport | kArchive;
constexpr unsigned kLaunching = kCollect | kSelfTest;
constexpr unsigned kAny = kOnTarget | kOnResult | kControl;

constexpr Named<Format> kFormats[] = {
    {"text", Format::kText}, {"csv", Format::kCsv}, {"json", Format::kJson}};
constexpr Named<bool> kDeferrals[] = {{"full", false}, {"fast", false}, {"deferred", true}, {"none", true}};

constexpr Named<StackMode> kStackModes[] = {{"all", StackMode::kAll},
                                            {"user-only", StackMode::kUserOnly},
                                            {"user-plus-one", StackMode::kUserPlusOne}};
constexpr Named<Control> kControls[] = {{"pause", Control::kPause},
                                        {"resume", Control::kResume},
                                        {"stop", Control::kStop},
                                        {"status", Control::kNone}};
constexpr Named<double> kDurations[] = {{"veryshort", 0.1}, {"short", 1}, {"medium", 10}, {"long", 100}};

void SetExchangeFile(Command& command, Text value) { command.exchange_file = value; }
void Nothing(Command& /*command*/, Text /*value*/) {}

constexpr Option Ignored(std::string_view name, std::string_view value, std::string_view reason) {
  return {name, "", value, kAny, reason, nullptr};
}

constexpr Option Refused(std::string_view name, std::string_view value, std::string_view reason) {
  return {name, "", value, kAny, reason, nullptr, false, true};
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
    {"command", "C", "pause|resume|stop|status", kControl, "Steer the collection that is writing a result",
     [](Command& command, Text value) { command.control = Choose(kControls, value, "command").value; }, true},
    {"import", "", "FILE", kImport, "Make a result of a perf recording; - is stdin", SetExchangeFile, true},
    {"archive", "", "FILE", kArchive, "Pack a result into one file that -r opens", SetExchangeFile, true},
    {"self-test", "", "", kSelfTest, "Check the installation and a target by profiling ls", Nothing, true},
    {"target-info", "", "", kTargetInfo, "Describe a target", Nothing, true},
    {"list-events", "", "", kListEvents, "List the events that a target can count; a PATTERN may follow",
     Nothing, true},
    {"knob-list", "", "", kHelp, "Describe the analysis types and knobs", Nothing, true},
    {"help", "h", "", kHelp, "Print this help, or that of an action: -help collect, -help report", Nothing,
     true},
    {"version", "V", "", kVersion, "Print the version", Nothing, true},

    {"target", "", "HOST", kOnTarget,
     "Run there: an ssh_config alias or [user@]host[:port]; several with commas", SetTarget},
    {"target-system", "", "ssh:HOST|mic-native:N", kOnTarget, "The same, in VTune's words", SetTargetSystem},
    {"ssh-config", "", "FILE", kOnTarget, "Read this instead of ~/.ssh/config; also XPROF_SSH_CONFIG",
     [](Command& command, Text value) { command.target.ssh_config = value; }},
    {"ssh-command", "", "COMMAND", kOnTarget, "Log in with this command, such as 'ssh -K'",
     [](Command& command, Text value) { command.target.ssh_command = value; }},
    {"target-tmp-dir", "", "DIR", kOnTarget, "Keep the agent and uploads there on the target",
     [](Command& command, Text value) { command.target.tmp_dir = value; }},
    {"target-pid", "", "PID", kCollect, "Attach to this process",
     [](Command& command, Text value) {
       command.plan.request.scope.pid =
           static_cast<uint32_t>(std::min<uint64_t>(ParseCount(value, "-target-pid", 1), INT32_MAX));
     }},
    {"target-process", "", "NAME", kCollect, "Attach to the process of this name",
     [](Command& command, Text value) { command.plan.request.scope.process_name = value; }},
    {"analyze-system", "", "", kCollect, "Sample everything on the target",
     [](Command& command, Text value) { command.plan.request.scope.is_whole_system = ParseBool(value); }},
    {"ranks", "", "0,8-15", kCollect, "Inside mpirun or srun: profile only these", SetRanks},
    {"duration", "d", "SECONDS", kCollect, "Stop after so long; a launched app ends then", SetDuration},
    {"start-paused", "", "", kCollect, "Take no samples until resumed",
     [](Command& command, Text value) { command.plan.request.schedule.starts_paused = ParseBool(value); }},
    {"resume-after", "", "SECONDS", kCollect, "Start paused, and resume after so long", SetResumeAfter},
    {"data-limit", "", "MB", kCollect, "Stop sampling at this size of a stream; 0, the default, is no limit",
     [](Command& command, Text value) {
       command.plan.data_limit_bytes = static_cast<uint64_t>(ParseReal(value, "-data-limit", 0, 1e9) * 1e6);
     }},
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
    {"auto-finalize", "", "", kCollect, "-no-auto-finalize is -finalization-mode=deferred",
     [](Command& command, Text value) { command.plan.defers_symbols = !ParseBool(value); }},
    {"summary", "", "", kCollect | kImport, "Print the summary after the run; -no-summary drops it",
     [](Command& command, Text value) { command.prints_summary = ParseBool(value); }},
    {"return-app-exitcode", "", "", kCollect, "Exit with the app's status",
     [](Command& command, Text value) { command.returns_app_exit_code = ParseBool(value); }},

    {"result-dir", "r", "DIR", kOnResult | kControl, "The result: r@@@{at} for a new one, else the latest",
     [](Command& command, Text value) { command.results.push_back(value); }},
    {"user-data-dir", "", "DIR", kOnResult | kControl | kSelfTest,
     "Where results are, if not in the current directory",
     [](Command& command, Text value) { command.user_data_dir = value; }},
    {"search-dir", "", "DIR", kOnResult | kSelfTest,
     "Look there for binaries, libraries and debug files; repeatable", AddSearchDirectory},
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
    {"source", "", "", kReport | kArchive,
     "-no-source keeps source text and code out of a page or an archive",
     [](Command& command, Text value) { command.report_options.includes_source = ParseBool(value); }},
    {"metric", "", "NAME", kReport, "The event or metric that weighs and sorts the report",
     [](Command& command, Text value) { command.metric = value; }},
    {"limit", "", "N", kReport, "Print only the first rows",
     [](Command& command, Text value) { command.report_options.limit = ParseCount(value, "-limit", 1); }},
    {"filter", "", "NAME=VALUE", kReport,
     "Keep the samples with this value of a grouping, or with != the others; repeatable", AddFilter},
    {"time-filter", "", "FROM:UNTIL", kReport, "Keep these seconds of the run", SetTimeFilter},
    {"column", "", "A,B,...", kReport, "Show the columns whose names hold these", AddColumns},
    {"sort-asc", "s", "A,B,...", kReport, "Sort by these columns, smallest first", SortAscending},
    {"sort-desc", "S", "A,B,...", kReport, "Sort by these columns, largest first", SortDescending},
    {"cumulative-threshold-percent", "", "P", kReport, "Show the heaviest rows that make up this share",
     [](Command& command, Text value) {
       command.report_options.threshold_percent = ParseReal(value, "-cumulative-threshold-percent", 0, 100);
     }},
    {"show-as", "", "values|samples|percent", kReport, "The unit of the cells", SetShowAs},
    {"report-width", "", "N", kReport, "Fit text to this width; 0 is no limit",
     [](Command& command, Text value) { command.report_width = ParseCount(value, "-report-width"); }},
    {"report-knob", "", "show-issues=false", kCollect | kReport, "Leave notes and advice out of the summary",
     SetReportKnob},
    {"fail-on-regression", "", "PERCENT", kReport,
     "With -r A -r B: exit with 4 if the total or a row grew by this share of A",
     [](Command& command, Text value) {
       command.regression_percent = ParseReal(value, "-fail-on-regression", 0, 1e6);
     }},
    {"call-stack-mode", "", "all|user-only|user-plus-one", kOnResult,
     "Which frames of the kernel and system libraries to show; all by default",
     [](Command& command, Text value) {
       command.selection.stack_mode = Choose(kStackModes, value, "call stack mode").value;
     }},
    {"loop-mode", "", "function-only", kOnResult, "The only mode: loops are not told from their functions",
     SetLoopMode},
    {"inline-mode", "", "on|off", kOnResult, "Show inlined functions as frames; on by default",
     [](Command& command, Text value) { command.report_options.query.show_inlined = ParseBool(value); }},
    {"quiet", "q", "", kAny, "Print only warnings and errors",
     [](Command& /*command*/, Text value) { SetQuiet(ParseBool(value)); }},
    {"follow-child", "", "", kCollect, "Child processes are always followed",
     [](Command& /*command*/, Text value) {
       if (!ParseBool(value))
         throw UsageError("child processes are always followed",
                          "drop the option, and report with -filter process=NAME");
     }},
    {"verbose", "v", "", kAny, "everything of note is printed anyway", nullptr},
    Ignored("target-install-dir", "DIR", "the agent is sent to the target for each run"),
    Ignored("trace-mpi", "", "ranks are always detected"),
    Ignored("discard-raw-data", "", "the samples are the result, and small"),
    Ignored("mrte-mode", "MODE", "generated code is always named where its runtime tells of it"),
    Ignored("log-to", "DIR", "xprof keeps no log"),
    Refused("ring-buffer", "SECONDS", "the whole run is kept; report its end with -time-filter"),
    Refused("cpu-mask", "CPUS", "every CPU is sampled; report some with -filter cpuid=N"),
    Refused("strategy", "RULES", "every process is followed; report some with -filter process=NAME"),
    Refused("custom-collector", "COMMAND", "no other collector can be merged in; run it beside xprof"),
};

}  // namespace

std::span<const Option> Options() { return kOptions; }

}  // namespace xprof
