#include "host/pmu/expression.h"

#include <fmt/format.h>

#include <cctype>
#include <utility>

#include "host/base/error.h"
#include "target/base/text.h"

namespace xprof {
namespace {

bool IsOperator(const std::string& word) { return word == "+" || word == "-" || word == "*" || word == "/"; }

int PrecedenceOf(const std::string& operator_word) {
  const bool is_additive = operator_word == "+" || operator_word == "-";
  return is_additive ? 1 : 2;
}

// Dijkstra's shunting-yard algorithm. An operand goes straight to the output. An operator waits on a stack
// until its right operand is complete.
class ShuntingYard {
 public:
  explicit ShuntingYard(std::string_view formula) : formula_(formula) {}

  std::vector<FormulaToken> Parse() {
    for (const std::string& word : Split(formula_, ' ')) {
      if (word.empty()) continue;
      if (word == "(") {
        OnOpeningParenthesis();
      } else if (word == ")") {
        OnClosingParenthesis();
      } else if (IsOperator(word)) {
        OnOperator(word);
      } else {
        OnOperand(word);
      }
    }

    Expect(Next::kOperator);
    EmitWaitingOperators();
    if (!waiting_.empty()) throw Malformed("a parenthesis is not closed");
    return std::move(output_);
  }

 private:
  enum class Next : uint8_t {
    kOperand,   // Or an opening parenthesis.
    kOperator,  // Or a closing parenthesis, or the end.
  };

  void OnOperand(const std::string& word) {
    Expect(Next::kOperand);
    const bool is_number = std::isdigit(static_cast<unsigned char>(word.front())) != 0;
    output_.push_back({is_number ? FormulaToken::Kind::kNumber : FormulaToken::Kind::kName, word});
    next_ = Next::kOperator;
  }

  // All operators associate to the left, so an earlier one of the same precedence goes first.
  void OnOperator(const std::string& word) {
    Expect(Next::kOperator);
    EmitWaitingOperators(PrecedenceOf(word));
    waiting_.push_back(word);
    next_ = Next::kOperand;
  }

  void OnOpeningParenthesis() {
    Expect(Next::kOperand);
    waiting_.emplace_back("(");
  }

  void OnClosingParenthesis() {
    Expect(Next::kOperator);
    EmitWaitingOperators();
    if (waiting_.empty()) throw Malformed("a parenthesis was not opened");
    waiting_.pop_back();
  }

  // Stops at an opening parenthesis.
  void EmitWaitingOperators(int least_precedence = 0) {
    while (!waiting_.empty() && waiting_.back() != "(" && PrecedenceOf(waiting_.back()) >= least_precedence) {
      output_.push_back({FormulaToken::Kind::kOperator, waiting_.back()});
      waiting_.pop_back();
    }
  }

  void Expect(Next found) const {
    if (found == next_) return;
    throw Malformed(next_ == Next::kOperand ? "an operand is missing" : "an operator is missing");
  }

  Error Malformed(std::string_view fault) const {
    return {fmt::format("in the formula '{}', {}", formula_, fault), "put spaces around every word of it"};
  }

  const std::string formula_;
  Next next_ = Next::kOperand;
  std::vector<std::string> waiting_;  // Operators and opening parentheses.
  std::vector<FormulaToken> output_;
};

}  // namespace

std::vector<FormulaToken> ToPostfix(std::string_view formula) { return ShuntingYard(formula).Parse(); }

}  // namespace xprof
