// The checks that Diagnose runs, and the words that they share.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "host/model/profile.h"
#include "target/base/posix.h"

namespace xprof {

using Findings = std::vector<NoteRecord>;

inline NoteRecord Warning(std::string text) { return {Severity::kWarning, std::move(text)}; }
inline NoteRecord Note(std::string text) { return {Severity::kNote, std::move(text)}; }

inline double Percent(uint64_t part, uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<uint64_t>(whole, 1));
}

inline std::string Duration(uint64_t ns) {
  const auto value = static_cast<double>(ns);
  return ns >= kSecond ? fmt::format("{:.2f} s", value / 1e9) : fmt::format("{:.3g} ms", value / 1e6);
}

// False where the user asked for none.
bool WereStacksCollected(const Profile& profile);

// Remedies, as sentences without a full stop. The last is empty where nothing gives more samples.
std::string HowToRecordLess(const Profile& profile);  // Of waits too, which are recorded and not sampled.
std::string HowToSampleLess(const Profile& profile);
std::string HowToSampleMore(const Profile& profile);

// The kernel splits user from system time by its own coarse ticks, so this is an estimate.
uint64_t UnsampledSystemNs(const Profile& profile);

void CheckIntegrity(const Profile& profile, Findings& findings);
void CheckExit(const Profile& profile, Findings& findings);
void CheckRanks(const Profile& profile, Findings& findings);
void CheckWaits(const Profile& profile, Findings& findings);
void CheckSampleCount(const Profile& profile, Findings& findings);
void CheckLosses(const Profile& profile, Findings& findings);
void CheckEvents(const Profile& profile, Findings& findings);
void CheckStacks(const Profile& profile, Findings& findings);
void CheckEscapes(const Profile& profile, Findings& findings);
void CheckCoverage(const Profile& profile, Findings& findings);
void CheckSymbols(const Profile& profile, Findings& findings);

}  // namespace xprof
