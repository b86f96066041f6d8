#include "host/base/choices.h"

#include <gtest/gtest.h>

#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

constexpr Named<int> kReportNumbers[] = {{"summary", 1}, {"hotspots", 2}, {"top-down", 3}};

std::string RemedyForReportName(const std::string& word) {
  return ErrorThrownBy([&] { Choose(kReportNumbers, word, "report"); }).remedy();
}

TEST(Choices, ANameFindsItsRow) { EXPECT_EQ(Choose(kReportNumbers, "hotspots", "report").value, 2); }

TEST(Choices, AnUnknownNameIsAUsageErrorThatListsTheChoices) {
  const Error error = ErrorThrownBy([] { Choose(kReportNumbers, "", "report"); });
  EXPECT_STREQ(error.what(), "Cannot find report ''");
  EXPECT_EQ(error.remedy(), "The choices are summary, hotspots, top-down");
  EXPECT_EQ(error.status(), ExitStatus::kUsage);
}

TEST(Choices, OnlyAQuestionMarkAsksForThem) {
  const std::vector<std::string> names = {"summary", "hotspots", "top-down"};
  EXPECT_EQ(ErrorThrownBy([] { Choose(kReportNumbers, "?", "report"); }).choices_asked_for(), names);
  EXPECT_TRUE(ErrorThrownBy([] { Choose(kReportNumbers, "x", "report"); }).choices_asked_for().empty());
}

TEST(Choices, TwoSlipsStillGetASuggestionAndThreeDoNot) {
  EXPECT_TRUE(RemedyForReportName("hotpsots").starts_with("did you mean hotspots?"));
  EXPECT_TRUE(RemedyForReportName("hxtpsots").starts_with("The choices"));
}

TEST(Choices, CaseIsNoSlip) {
  EXPECT_TRUE(RemedyForReportName("SUMMARY").starts_with("did you mean summary?"));
}

TEST(Choices, ThreeLettersAreEnoughForAnAbbreviation) {
  EXPECT_TRUE(RemedyForReportName("top").starts_with("did you mean top-down?"));
  EXPECT_TRUE(RemedyForReportName("to").starts_with("The choices"));
}

}  // namespace
}  // namespace xprof
