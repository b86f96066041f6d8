// Parses the text of a formula, such as "1 - stalls / ( 4 * cycles )".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xprof {

struct FormulaToken {
  enum class Kind : uint8_t {
    kNumber,
    kName,      // Of an event, or of a fact about the CPU.
    kOperator,  // One of + - * /.
  };

  Kind kind = Kind::kNumber;
  std::string text;
};

// Gives the tokens in the order of evaluation, where each operator follows its two operands. Spaces must
// separate all tokens, because the name of an event may hold a hyphen. Throws if the formula is malformed.
std::vector<FormulaToken> ToPostfix(std::string_view formula);

}  // namespace xprof
