#include "host/profile/diagnosis.h"

#include <algorithm>

#include "host/profile/checks/checks.h"

namespace xprof {

std::vector<NoteRecord> Diagnose(const Profile& profile) {
  if (profile.findings) return *profile.findings;
  Findings findings;
  for (const auto check : {CheckIntegrity, CheckExit, CheckRanks, CheckWaits, CheckSampleCount, CheckLosses,
                           CheckEvents, CheckStacks, CheckCoverage, CheckSymbols}) {
    check(profile, findings);
  }
  std::ranges::stable_sort(findings, std::greater(), &NoteRecord::severity);
  return findings;
}

}  // namespace xprof
