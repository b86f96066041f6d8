#include "host/pmu/expression.h"

#include <gtest/gtest.h>

#include "host/base/error.h"
#include "host/pmu/formulas.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string PostfixText(std::string_view formula) {
  std::vector<std::string> words;
  for (const FormulaToken& token : ToPostfix(formula)) words.push_back(token.text);
  return Join(words, " ");
}

TEST(FormulaParser, ProductsBindMoreTightlyThanSums) {
  EXPECT_EQ(PostfixText("a + b * c - d"), "a b c * + d -");
}

TEST(FormulaParser, OperatorsAssociateToTheLeft) {
  EXPECT_EQ(PostfixText("a - b - c"), "a b - c -");
  EXPECT_EQ(PostfixText("a / b * c"), "a b / c *");
}

TEST(FormulaParser, ParenthesesComeFirst) {
  EXPECT_EQ(PostfixText("a / ( ( b + c ) * d ) - e"), "a b c + d * / e -");
}

TEST(FormulaParser, TellsNumbersFromNamesWithHyphensAndDigits) {
  const std::vector<FormulaToken> tokens = ToPostfix("1 - L1-dcache-loads");
  ASSERT_EQ(tokens.size(), 3U);
  EXPECT_EQ(tokens[0].kind, FormulaToken::Kind::kNumber);
  EXPECT_EQ(tokens[1].kind, FormulaToken::Kind::kName);
  EXPECT_EQ(tokens[2].kind, FormulaToken::Kind::kOperator);
}

TEST(FormulaParser, RefusesWhatIsMalformed) {
  for (const char* formula : {"", "a +", "* a", "a b", "( a", "a )", "( )", "a ( b )"}) {
    EXPECT_THROW(ToPostfix(formula), Error) << formula;
  }
}

TEST(FormulaParser, TakesEveryBuiltInFormula) {
  for (const Formula& formula : Formulas()) EXPECT_NO_THROW(ToPostfix(formula.text)) << formula.name;
}

}  // namespace
}  // namespace xprof
