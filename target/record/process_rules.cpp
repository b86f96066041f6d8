#include "target/record/process_rules.h"

namespace xprof {

ProcessRule RuleFor(const std::vector<ProcessRule>& rules, const std::string& name) {
  // The kernel keeps only so much of a program's name.
  constexpr size_t kMostNameBytes = 15;

  const ProcessRule* general = nullptr;
  const ProcessRule* own = nullptr;
  for (const ProcessRule& rule : rules) {
    if (rule.program.empty()) {
      general = &rule;
    } else if (rule.program.compare(0, kMostNameBytes, name) == 0) {
      own = &rule;
    }
  }
  if (own != nullptr) return *own;
  return general != nullptr ? *general : ProcessRule();
}

}  // namespace xprof
