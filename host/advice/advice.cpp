#include "host/advice/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "host/advice/rules/rules.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

struct Rule {
  std::string_view name;
  // Of the whole. Even a tuned program spends some time on most of these, and a finding is for more than
  // that.
  uint64_t least_percent;
  std::vector<Finding> (*find)(const TimeUse& use, uint64_t least_ns);
};

// Of two findings with the same time, that of the earlier row comes first. docs/advice.md has this table too.
constexpr Rule kRules[] = {
    {"Unoptimised code", 10, FindUnoptimizedCode},
    {"OpenMP waiting", 20, FindOpenMpWaiting},
    {"MPI", 20, FindTimeInMpi},
    {"Locks", 10, FindTimeInLocks},
    {"Allocation", 10, FindAllocation},
    {"Page faults", 15, FindPageFaults},
    {"System calls", 15, FindSystemCalls},
    {"Kernel time", 20, FindUnexplainedKernelTime},
    {"Library calls", 25, FindCostlyLibraryCalls},
    {"Not running", 30, FindTimeNotRunning},
    {"Idle cores", 30, FindIdleCores},
    {"Hot helper", 20, FindHotHelpers},
    {"Scalar loop", 10, FindScalarLoops},
    {"Narrow vectors", 10, FindNarrowVectors},
};

// Less than this may be chance, or only the start of a program.
uint64_t LeastEvidenceNs(const Profile& profile) {
  constexpr uint64_t kLeastNs = 50 * kMillisecond;
  constexpr uint64_t kLeastSamples = 20;
  return std::max(kLeastNs, kLeastSamples * profile.CpuTime()->period);
}

}  // namespace

std::vector<Finding> Advise(const TimeUse& use) {
  std::vector<Finding> findings;
  for (const Rule& rule : kRules) {
    const uint64_t least_ns =
        std::max(LeastEvidenceNs(use.profile), use.WholeNs() / 100 * rule.least_percent);
    for (Finding& finding : rule.find(use, least_ns)) {
      finding.text = fmt::format("{}: {}", rule.name, finding.text);
      findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::time_ns);
  return findings;
}

}  // namespace xprof
