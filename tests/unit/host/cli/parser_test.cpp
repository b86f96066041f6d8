// VTune's grammar, and what the parser says to a command line that breaks it.
#include "host/cli/parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "host/cli/option_names.h"
#include "host/cli/options.h"
#include "tests/unit/host/cli/command_line.h"

namespace xprof {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST(CommandParser, AnAppAloneIsAHotspotsCollection) {
  const Command command = ParseLine("./app one two");
  EXPECT_EQ(command.action, Action::kCollect);
  EXPECT_EQ(command.analysis->name, "hotspots");
  EXPECT_THAT(command.words, ElementsAre("./app", "one", "two"));
}

TEST(CommandParser, OptionsAfterTheAppBelongToTheApp) {
  EXPECT_THAT(ParseLine("ls -report -- -h").words, ElementsAre("ls", "-report", "--", "-h"));
}

TEST(CommandParser, TwoDashesEndTheOptions) {
  EXPECT_THAT(ParseLine("-r out -- -app -r").words, ElementsAre("-app", "-r"));
}

TEST(CommandParser, ALoneDashIsAWord) { EXPECT_THAT(ParseLine("- x").words, ElementsAre("-", "x")); }

TEST(CommandParser, DashesAndEqualsSignsAreInterchangeable) {
  for (const char* line : {"-report top-down", "--report top-down", "-report=top-down", "--report=top-down",
                           "-R top-down", "-R=top-down"}) {
    const Command command = ParseLine(line);
    EXPECT_EQ(command.action, Action::kReport) << line;
    EXPECT_EQ(command.report->name, "top-down") << line;
  }
}

TEST(CommandParser, OnlyTheFirstEqualsSignEndsTheName) {
  EXPECT_THAT(ParseLine("-env=A=b=c app").plan.request.app.environment, ElementsAre("A=b=c"));
}

TEST(CommandParser, EachWordOfANameMayBeShortened) {
  for (const char* option : {"-report-out", "-rep-out", "-r-o"})
    EXPECT_EQ(ParseLine(std::string("-R summary ") + option + " file").report_output, "file") << option;
}

TEST(CommandParser, TrailingWordsOfANameMayBeLeftOut) {
  EXPECT_EQ(ParseLine("-R hotspots -cumul 80").report_options.threshold_percent, 80);
}

TEST(CommandParser, ANameWithAsManyWordsWinsOverALongerOne) {
  // Also the start of -target-system, -target-pid and others.
  EXPECT_EQ(ParseLine("-targ mic0 app").target.name, "mic0");
}

TEST(CommandParser, AnOptionWithoutEffectMakesNoOtherAmbiguous) {
  // Also the start of -verbose.
  EXPECT_EQ(ParseLine("-ver").action, Action::kVersion);
}

TEST(CommandParser, ANewerOptionLeavesShortenedNamesTheirMeaning) {
  for (const char* metric : {"m", "me"}) EXPECT_EQ(FindOption(metric).name, "metric");
  EXPECT_EQ(FindOption("mer").name, "merge");
}

// If this fails, a new option lacks its release.
TEST(CommandParser, TheFirstReleaseGetsNoMoreOptions) {
  EXPECT_EQ(std::ranges::count(Options(), 0, &Option::release), 73);
}

TEST(CommandParser, AnAmbiguousNameListsItsReadings) {
  EXPECT_EQ(RefusalOf("-R hotspots -sort x"), "-sort is ambiguous | write one of -sort-asc, -sort-desc");
}

TEST(CommandParser, AMisspelledOptionGetsASuggestion) {
  EXPECT_EQ(RefusalOf("-colect hotspots app"), "unknown option -colect | did you mean -collect?");
  EXPECT_EQ(RefusalOf("-qqqqqqqq app"), "unknown option -qqqqqqqq | see 'xprof -help'");
}

TEST(CommandParser, AMisspelledValueGetsASuggestionAndTheChoices) {
  EXPECT_THAT(
      RefusalOf("-report hotspot"),
      AllOf(StartsWith("Cannot find report hotspot | did you mean hotspots?"), HasSubstr("top-down")));
}

TEST(CommandParser, ASwitchIsTurnedOffByAPrefixOrAValue) {
  EXPECT_TRUE(ParseLine("-summary app").prints_summary);
  EXPECT_FALSE(ParseLine("-no-summary app").prints_summary);
  EXPECT_FALSE(ParseLine("-summary=off app").prints_summary);
}

TEST(CommandParser, ANegatedSwitchAndAPlainActionTakeNoValue) {
  EXPECT_EQ(RefusalOf("-no-summary=true app"), "-no-summary takes no value | drop what follows the =");
  EXPECT_EQ(RefusalOf("-finalize=yes"), "-finalize takes no value | drop what follows the =");
}

TEST(CommandParser, AMissingValueIsNamedWithItsForm) {
  for (const char* line : {"-r", "-r= app", "-r -- app"})
    EXPECT_EQ(RefusalOf(line), "-result-dir needs a value | write -result-dir DIR") << line;
}

TEST(CommandParser, TwoActionsCannotBeCombined) {
  EXPECT_EQ(RefusalOf("-report summary -finalize"),
            "-report and -finalize cannot be combined | run xprof once for each action");
}

TEST(CommandParser, AnOptionOfAnotherActionNamesThatAction) {
  EXPECT_EQ(RefusalOf("-limit 3 app"), "-limit does not apply to -collect | drop it, or use it with -report");
  EXPECT_EQ(RefusalOf("-finalize -format csv"),
            "-format does not apply to -finalize | drop it, or use it with -collect");
}

TEST(CommandParser, ACollectionNeedsAnAppUnlessItAttachesOrSamplesTheSystem) {
  EXPECT_THAT(RefusalOf("-collect hotspots"), StartsWith("there is no app to profile"));
  EXPECT_EQ(ParseLine("-target-pid 7").plan.request.scope.pid, 7U);
  EXPECT_TRUE(ParseLine("-analyze-system").plan.request.scope.is_whole_system);
}

TEST(CommandParser, OnlyTheEventListTakesAWordBesideACollection) {
  EXPECT_THAT(RefusalOf("-report summary r000hs"), StartsWith("-report has no use for 'r000hs'"));
  EXPECT_THAT(ParseLine("-list-events cache").words, ElementsAre("cache"));
}

TEST(CommandParser, HelpAfterAnActionIsAboutThatAction) {
  const Command command = ParseLine("-report hotspots -limit 1 -help");
  EXPECT_EQ(command.action, Action::kHelp);
  EXPECT_THAT(command.words, ElementsAre("report"));
}

TEST(CommandParser, TheKnobListIsTheHelpOnCollecting) {
  const Command command = ParseLine("-knob-list threading");
  EXPECT_EQ(command.action, Action::kHelp);
  EXPECT_THAT(command.words, ElementsAre("collect", "threading"));
}

TEST(CommandParser, AQuestionMarkForTheEventsListsThem) {
  const Command command = ParseLine("-collect-with runsa -knob event-config=? app");
  EXPECT_EQ(command.action, Action::kListEvents);
  EXPECT_TRUE(command.words.empty());
}

TEST(CommandParser, TheGateAloneImpliesTheHotspotsReport) {
  const Command command = ParseLine("-r a -r b -fail-on-regression 5");
  EXPECT_EQ(command.action, Action::kReport);
  EXPECT_EQ(command.report->name, "hotspots");
  EXPECT_EQ(command.regression_percent, 5);
}

TEST(CommandParser, AnOptionThatWouldMisleadIsRefusedWithTheReason) {
  EXPECT_EQ(RefusalOf("-ring-buffer 5 app"),
            "xprof has no -ring-buffer: the whole run is kept; report its end with -time-filter | drop the "
            "option");
}

TEST(CommandParser, AHarmlessOptionOfVtuneIsSkippedWithItsValue) {
  testing::internal::CaptureStderr();
  EXPECT_THAT(ParseLine("-log-to logs app").words, ElementsAre("app"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "xprof: -log-to has no effect here: xprof keeps no log.\n");
}

TEST(CommandParser, AReportKnobTakesEverySpellingOfATruthValueAndTheLastCounts) {
  for (const char* value : {"false", "False", "off", "no", "0"}) {
    const Command command = ParseLine(std::string("-R summary -report-knob show-issues=") + value);
    EXPECT_FALSE(command.report_options.shows_advice) << value;
  }
  const Command command = ParseLine("-R summary -report-knob=show-issues=0 -report-knob show-issues=1");
  EXPECT_TRUE(command.report_options.shows_advice);
}

TEST(CommandParser, AReportKnobWithoutEffectSaysSo) {
  testing::internal::CaptureStderr();
  ParseLine("-R hotspots -report-knob viewpoint=bottom-up");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("viewpoint has no effect here"));
}

TEST(CommandParser, AReportKnobNeedsAKnownNameAndAValue) {
  EXPECT_THAT(RefusalOf("-R summary -report-knob show-isues=false"), HasSubstr("did you mean show-issues?"));
  EXPECT_THAT(RefusalOf("-R summary -report-knob show-issues"), HasSubstr("needs a value"));
  EXPECT_THAT(RefusalOf("-R summary -report-knob show-issues=maybe"), HasSubstr("truth value"));
}

TEST(CommandParser, AStrategyIsAListOfRules) {
  const Command command = ParseLine("-strategy :notrace:trace,/bin/tool:trace:notrace -no-follow-child app");
  EXPECT_THAT(command.plan.request.exclusions.rules,
              ElementsAre(testing::FieldsAre("", false, true), testing::FieldsAre("tool", true, false),
                          testing::FieldsAre("", true, false)));
  EXPECT_THAT(RefusalOf("-strategy tool:trace app"), StartsWith("'tool:trace' is not a rule"));
  EXPECT_THAT(RefusalOf("-strategy tool:trace:notrac app"), HasSubstr("did you mean notrace?"));
}

TEST(CommandParser, AnExclusionThatCannotBeKeptIsRefused) {
  EXPECT_THAT(RefusalOf("-c performance-snapshot -strategy a:notrace:trace app"),
              HasSubstr("only counts events"));
  EXPECT_THAT(RefusalOf("-offload-target mic0 -knob event-mode=user app"), HasSubstr("in both modes"));
}

TEST(CommandParser, AnUnreadableSshConfigMattersOnlyForARemoteTarget) {
  EXPECT_EQ(ParseLine("-ssh-config /no/such/file app").target.ssh_config, "/no/such/file");
  EXPECT_THAT(RefusalOf("-ssh-config /no/such/file -target mic0 app"),
              StartsWith("cannot read the ssh_config /no/such/file: No such file"));
}

}  // namespace
}  // namespace xprof
