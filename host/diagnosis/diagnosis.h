// Says what is wrong with a profile, or why it is thin. A new check is a new function and a new row.
#pragma once

#include <string>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// Each finding names its cause and, where there is one, the remedy. Warnings come first.
std::vector<NoteRecord> Diagnose(const Profile& profile);

// What a report other than the summary repeats: the warnings that bear on what it shows.
enum class Callers : uint8_t { kHidden, kShown };
std::vector<NoteRecord> WarningsForReport(const Profile& profile, Callers callers);

}  // namespace xprof
