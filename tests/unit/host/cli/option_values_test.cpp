// The options whose values have a syntax of their own.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/base/files.h"
#include "tests/unit/host/cli/command_line.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Command ParseReportOptions(const std::string& options) { return ParseLine("-R hotspots " + options); }

std::vector<std::string_view> GroupingNames(const Command& command) {
  std::vector<std::string_view> names;
  names.reserve(command.report_options.group_by.size());
  for (const Dimension* dimension : command.report_options.group_by) names.push_back(dimension->name);
  return names;
}

TEST(OptionValues, ListsLoseQuotesAndEmptyItems) {
  const Command command = ParseCommand({"-R", "hotspots", "-column", R"("CPU Time:Self", "Module",,)"});
  EXPECT_THAT(command.report_options.columns, ElementsAre("CPU Time:Self", "Module"));
  EXPECT_THAT(RefusalOf("-R hotspots -column ,"), StartsWith("',' is an empty list"));
}

TEST(OptionValues, AGroupingIsNamedByItselfOrByItsColumn) {
  EXPECT_THAT(GroupingNames(ParseReportOptions("-group-by module,TID")), ElementsAre("module", "thread-id"));
}

TEST(OptionValues, TheCallStackIsNoDimension) {
  const Command command = ParseReportOptions("-group-by thread,callstack");
  EXPECT_THAT(GroupingNames(command), ElementsAre("thread"));
  EXPECT_TRUE(command.report_options.by_call_stack);
}

TEST(OptionValues, SortKeysKeepTheirOrderAndDirection) {
  const std::vector<SortKey> keys = ParseReportOptions("-sort-desc a -sort-asc b").report_options.sort;
  ASSERT_EQ(keys.size(), 2U);
  EXPECT_EQ(keys[0].column, "a");
  EXPECT_FALSE(keys[0].is_ascending);
  EXPECT_EQ(keys[1].column, "b");
  EXPECT_TRUE(keys[1].is_ascending);
}

TEST(OptionValues, AFilterSplitsAtItsFirstEqualsSign) {
  const Command command = ParseCommand({"-R", "hotspots", "-filter", "function != operator=="});
  ASSERT_EQ(command.selection.filters.size(), 1U);
  EXPECT_EQ(command.selection.filters[0].dimension->name, "function");
  EXPECT_EQ(command.selection.filters[0].value, "operator==");
  EXPECT_TRUE(command.selection.filters[0].is_negated);
}

TEST(OptionValues, TheFilterOfFlameGraphRecipesKeepsEverything) {
  EXPECT_THAT(ParseCommand({"-R", "top-down", "-filter", "Function Stack"}).selection.filters, IsEmpty());
}

TEST(OptionValues, EitherEndOfATimeFilterMayBeOpen) {
  const Selection from = ParseReportOptions("-time-filter 1.5:").selection;
  EXPECT_EQ(from.from_ns, 1'500'000'000U);
  EXPECT_EQ(from.until_ns, UINT64_MAX);

  const Selection until = ParseReportOptions("-time-filter :2").selection;
  EXPECT_EQ(until.from_ns, 0U);
  EXPECT_EQ(until.until_ns, 2'000'000'000U);
}

TEST(OptionValues, ATimeFilterMustHoldSomeTime) {
  for (const std::string span : {"2:1", "1:1", "1"})
    EXPECT_THAT(RefusalOf("-R hotspots -time-filter " + span), HasSubstr("is not a span of time")) << span;
}

TEST(OptionValues, ADelimiterIsACharacterOrAName) {
  EXPECT_EQ(ParseReportOptions("-csv-delimiter |").report_options.style.delimiter, "|");
  EXPECT_EQ(ParseReportOptions("-csv-delimiter comma").report_options.style.delimiter, ",");
  EXPECT_THAT(RefusalOf("-R hotspots -csv-delimiter \""), StartsWith("Cannot find delimiter"));
}

TEST(OptionValues, ASourceObjectIsAFunctionOrAKernel) {
  EXPECT_EQ(ParseReportOptions("-source-object function=f").report_options.source_function, "f");
  EXPECT_EQ(ParseReportOptions("-source-object computing-task=k").report_options.source_function, "k");
  for (const std::string object : {"f", "function=", "module=m"})
    EXPECT_THAT(RefusalOf("-R hotspots -source-object " + object), HasSubstr("is not a source object"));
}

TEST(OptionValues, TheLastShowAsWins) {
  const Command command = ParseReportOptions("-show-as samples -show-as percent");
  EXPECT_FALSE(command.selection.counts_samples);
  EXPECT_TRUE(command.report_options.shows_percent);
}

TEST(OptionValues, ANumberOutOfRangeIsToldTheRange) {
  EXPECT_EQ(RefusalOf("-R hotspots -limit 0"), "'0' will not do for -limit | give a whole number, 1 or more");
}

TEST(OptionValues, RanksAreNumbersAndInclusiveRanges) {
  EXPECT_THAT(ParseLine("-ranks 7,0,2-4 app").ranks, ElementsAre(0, 2, 3, 4, 7));
  EXPECT_THAT(RefusalOf("-ranks 4-2 app"), StartsWith("'2' will not do for -ranks"));
}

TEST(OptionValues, DurationsAreSeconds) {
  EXPECT_EQ(ParseLine("-d 0.25 app").plan.request.schedule.duration_ns, 250'000'000U);
  EXPECT_EQ(ParseLine("-d 1 -d unlimited app").plan.request.schedule.duration_ns, 0U);
}

TEST(OptionValues, ResumingLaterStartsPaused) {
  EXPECT_TRUE(ParseLine("-resume-after 2 app").plan.request.schedule.starts_paused);
  EXPECT_FALSE(ParseLine("-resume-after 0 app").plan.request.schedule.starts_paused);
}

TEST(OptionValues, AnEnvironmentSettingNeedsAName) {
  EXPECT_EQ(RefusalOf("-env =1 app"), "'=1' is not an environment setting | write -env NAME=VALUE");
}

TEST(OptionValues, ATargetSystemIsAnSshHost) {
  EXPECT_EQ(ParseLine("-target-system ssh:me@node:22 app").target.name, "me@node:22");
  EXPECT_EQ(ParseLine("-target-system mic-native:1 app").target.name, "mic1");
  EXPECT_EQ(ParseLine("-target-system mic-native app").target.name, "mic0");
  EXPECT_EQ(ParseLine("-target-system mic-native:card app").target.name, "card");
}

TEST(OptionValues, EveryTargetOfAListMustHaveAName) {
  EXPECT_EQ(ParseLine("-target a,b app").target.name, "a,b");
  EXPECT_THAT(RefusalOf("-target a, app"), StartsWith("'' is not a target name"));
}

TEST(OptionValues, TheOldFormOfASearchDirectoryHasAKindAndFlags) {
  const TemporaryDirectory directory({testing::TempDir()});
  const fs::path top = fs::absolute(directory.path());
  fs::create_directory(top / "below");

  const SearchPaths all = ParseReportOptions("-search-dir / -search-dir all:rp=" + top.string()).paths;
  EXPECT_THAT(all.binaries, ElementsAre(top, top / "below", "/"));
  EXPECT_THAT(all.sources, ElementsAre(top, top / "below"));

  const SearchPaths sources = ParseReportOptions("-search-dir src=" + top.string()).paths;
  EXPECT_THAT(sources.binaries, IsEmpty());
  EXPECT_THAT(sources.sources, ElementsAre(top));
}

}  // namespace
}  // namespace xprof
