// The checks that Diagnose runs, and the words that they share.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "host/model/profile.h"
#include "target/base/posix.h"

namespace xprof {

using Findings = std::vector<NoteRecord>;

inline NoteRecord Warning(std::string text) {
  return {.severity = Severity::kWarning, .text = std::move(text)};
}
inline NoteRecord Note(std::string text) { return {.severity = Severity::kNote, .text = std::move(text)}; }

inline double Percent(uint64_t part, uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

inline std::string Duration(uint64_t ns) {
  const auto value = static_cast<double>(ns);
  if (ns >= kSecond) return fmt::format("{:.2f} s", value / kSecond);
  return fmt::format("{:.3g} ms", value / kMillisecond);
}

// False where the user asked for no stacks.
bool WereStacksCollected(const Profile& profile);

// Remedies, as sentences without a full stop.
std::string HowToSampleLess(const Profile& profile);
// The same, unless most of the data are waits. Those are all recorded, whatever the interval.
std::string HowToRecordLess(const Profile& profile);
// Empty where nothing gives more samples.
std::string HowToSampleMore(const Profile& profile);

void CheckIntegrity(const Profile& profile, Findings& findings);
void CheckExit(const Profile& profile, Findings& findings);
void CheckRanks(const Profile& profile, Findings& findings);
void CheckMerge(const Profile& profile, Findings& findings);
void CheckWaits(const Profile& profile, Findings& findings);
void CheckSampleCount(const Profile& profile, Findings& findings);
void CheckLosses(const Profile& profile, Findings& findings);
void CheckEvents(const Profile& profile, Findings& findings);
void CheckFormulas(const Profile& profile, Findings& findings);
void CheckStacks(const Profile& profile, Findings& findings);
void CheckEscapes(const Profile& profile, Findings& findings);
void CheckCoverage(const Profile& profile, Findings& findings);
void CheckSymbols(const Profile& profile, Findings& findings);
void CheckGpuSamples(const Profile& profile, Findings& findings);

}  // namespace xprof
