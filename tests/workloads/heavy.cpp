// A file that keeps a compiler busy for some seconds.
#include <map>
#include <regex>
#include <string>

std::map<std::string, int> CountWords(const std::string& text) {
  std::map<std::string, int> counts;
  const std::regex word("[a-z]+");
  for (std::sregex_iterator next(text.begin(), text.end(), word), end; next != end; ++next)
    ++counts[next->str()];
  return counts;
}
