#include "host/cli/options/strategy.h"

#include "host/base/choices.h"
#include "host/base/values.h"
#include "host/cli/option_values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

bool ParseTraceMode(const std::string& word) {
  constexpr Named<bool> kIsProfiled[] = {{"trace", true}, {"notrace", false}};
  return Choose(kIsProfiled, word, "profiling mode").value;
}

ProcessRule ParseProcessRule(const std::string& text) {
  const std::vector<std::string> parts = Split(text, ':');
  if (parts.size() != 3) {
    throw UsageError("'" + text + "' is not a rule of -strategy",
                     "write PROGRAM:trace|notrace:trace|notrace, for the program and then for its children");
  }
  return {.program = BaseName(parts[0]),
          .profiles_process = ParseTraceMode(parts[1]),
          .profiles_children = ParseTraceMode(parts[2])};
}

}  // namespace

void AddStrategy(Command& command, const std::string& value) {
  for (const std::string& item : ListItems(value)) {
    command.plan.request.exclusions.rules.push_back(ParseProcessRule(item));
  }
}

void SetFollowChild(Command& command, const std::string& value) {
  if (!ParseBool(value)) command.plan.request.exclusions.rules.push_back({.profiles_children = false});
}

}  // namespace xprof
