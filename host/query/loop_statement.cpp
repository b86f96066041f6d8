#include "host/query/loop_statement.h"

#include <algorithm>
#include <cctype>

#include "host/base/values.h"
#include "target/base/host_text.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The word may follow a label, a brace or another statement.
bool HasLoopKeyword(const std::string& line) {
  std::string code = Lower(line.substr(0, std::min(line.find("//"), line.find('!'))));
  const auto separates_words = [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '_';
  };
  std::ranges::replace_if(code, separates_words, ' ');
  return ContainsAny(" " + code + " ", {" for ", " while ", " do ", " forall "});
}

// Comments and directives often stand in the first column, and a lone brace in that of its statement.
bool SaysNothingOfNesting(const std::string& line) {
  const std::string text = Trim(line);
  return text.empty() || text == "{" || StartsWithAny(text, {"#", "!", "//", "/*", "*"});
}

size_t IndentationOf(const std::string& line) {
  constexpr size_t kTabColumns = 8;
  size_t columns = 0;
  for (const char letter : line.substr(0, line.find_first_not_of(" \t"))) {
    columns += letter == '\t' ? kTabColumns - columns % kTabColumns : 1;
  }
  return columns;
}

}  // namespace

std::optional<uint32_t> LineOfLoopAround(const std::vector<std::string>& source, uint32_t line) {
  if (line == 0 || line > source.size()) return std::nullopt;
  if (HasLoopKeyword(source[line - 1])) return line;

  size_t indentation = IndentationOf(source[line - 1]);
  for (uint32_t above = line - 1; above > 0 && indentation > 0; --above) {
    const std::string& text = source[above - 1];
    if (SaysNothingOfNesting(text) || IndentationOf(text) >= indentation) continue;
    if (HasLoopKeyword(text)) return above;
    indentation = IndentationOf(text);
  }
  return std::nullopt;
}

}  // namespace xprof
