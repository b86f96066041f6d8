#include "host/diagnosis/diagnosis.h"

#include <algorithm>
#include <utility>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

struct Check {
  void (*run)(const Profile&, Findings&);
  NoteTopic topic = NoteTopic::kEveryReport;  // For the findings that name none themselves.
};

// Findings of one severity keep this order.
constexpr Check kChecks[] = {
    {CheckIntegrity},
    {CheckExit},
    {CheckRanks},
    {CheckMerge},
    {CheckEscapes},
    {CheckWaits, NoteTopic::kCallers},
    {CheckSampleCount},
    {CheckLosses},
    {CheckEvents},
    {CheckFormulas},
    {CheckStacks, NoteTopic::kCallers},
    {CheckCoverage},
    {CheckSymbols},
    {CheckGpuSamples},
};

bool BearsOnReport(NoteTopic topic, Callers callers) {
  if (topic == NoteTopic::kCallers) return callers == Callers::kShown;
  return topic != NoteTopic::kRun;
}

}  // namespace

std::vector<NoteRecord> Diagnose(const Profile& profile) {
  if (profile.findings) return *profile.findings;

  Findings all;
  for (const Check& check : kChecks) {
    Findings findings;
    check.run(profile, findings);
    for (NoteRecord& finding : findings) {
      if (finding.topic == NoteTopic::kEveryReport) finding.topic = check.topic;
      all.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(all, std::greater(), &NoteRecord::severity);
  return all;
}

std::vector<NoteRecord> WarningsForReport(const Profile& profile, Callers callers) {
  Findings findings = Diagnose(profile);
  std::erase_if(findings, [&](const NoteRecord& finding) {
    return finding.severity == Severity::kNote || !BearsOnReport(finding.topic, callers);
  });
  return findings;
}

}  // namespace xprof
