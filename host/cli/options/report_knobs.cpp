#include "host/cli/options/report_knobs.h"

#include <fmt/format.h>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"

namespace xprof {
namespace {

struct ReportKnob {
  std::string_view name;
  // Null for one of VTune's that is accepted and has no effect.
  void (*apply)(Command& command, const std::string& value) = nullptr;
  std::string_view why_no_effect;
};

void SetShowIssues(Command& command, const std::string& value) {
  command.report_options.shows_advice = ParseBool(value);
}

constexpr std::string_view kKnobOfTimeline =
    "it is for VTune's timeline report; see -time-filter and -report trace";

constexpr ReportKnob kReportKnobs[] = {
    {.name = "show-issues", .apply = SetShowIssues},
    {.name = "viewpoint", .why_no_effect = "-report and -group-by choose the view"},
    {.name = "column-by", .why_no_effect = kKnobOfTimeline},
    {.name = "bin-count", .why_no_effect = kKnobOfTimeline},
};

}  // namespace

void ApplyReportKnob(Command& command, const std::string& setting) {
  const size_t equals = setting.find('=');
  const ReportKnob& knob = Choose(kReportKnobs, setting.substr(0, equals), "report knob");
  const std::string value = equals == std::string::npos ? "" : setting.substr(equals + 1);
  if (value.empty()) {
    throw UsageError(fmt::format("the report knob {} needs a value", knob.name),
                     fmt::format("write -report-knob {}=VALUE", knob.name));
  }

  if (knob.apply == nullptr) {
    Say(fmt::format("The report knob {} has no effect here: {}.", knob.name, knob.why_no_effect));
    return;
  }
  knob.apply(command, value);
}

}  // namespace xprof
