// The options for any action, and those of VTune's that have no meaning here.
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/cli/options.h"

namespace xprof {
namespace {

void ApplyQuiet(Command& /*command*/, const std::string& value) { SetQuiet(ParseBool(value)); }

constexpr Option IgnoredOption(std::string_view name, std::string_view value, std::string_view reason) {
  return {
      .name = name, .value = value, .kind = OptionKind::kIgnored, .actions = kActionsButHelp, .help = reason};
}

constexpr Option RefusedOption(std::string_view name, std::string_view value, std::string_view reason) {
  return {
      .name = name, .value = value, .kind = OptionKind::kRefused, .actions = kActionsButHelp, .help = reason};
}

constexpr Option kOtherOptions[] = {
    {.name = "quiet",
     .short_name = "q",
     .actions = kActionsButHelp,
     .help = "Print only warnings and errors",
     .apply = ApplyQuiet},
    {.name = "verbose",
     .short_name = "v",
     .kind = OptionKind::kIgnored,
     .actions = kActionsButHelp,
     .help = "everything of note is printed anyway"},
    IgnoredOption("target-install-dir", "DIR", "the agent is sent to the target for each run"),
    IgnoredOption("trace-mpi", "", "ranks are always detected"),
    IgnoredOption("discard-raw-data", "", "the samples are the result, and small"),
    IgnoredOption("mrte-mode", "MODE", "generated code is always named where its runtime tells of it"),
    IgnoredOption("log-to", "DIR", "xprof keeps no log"),
    {.name = "run-pass-thru",
     .release = 2,
     .value = "OPTION",
     .kind = OptionKind::kIgnored,
     .actions = kActionsButHelp,
     .help = "it passes an option to VTune's own collector"},
    RefusedOption("ring-buffer", "SECONDS", "the whole run is kept; report its end with -time-filter"),
    RefusedOption("cpu-mask", "CPUS", "every CPU is sampled; report some with -filter cpuid=N"),
    RefusedOption("custom-collector", "COMMAND", "no other collector can be merged in; run it beside xprof"),
};

}  // namespace

std::span<const Option> OtherOptions() { return kOtherOptions; }

}  // namespace xprof
