// Says what is wrong with a profile, or why it is thin. A new check is a new function and a new row.
#pragma once

#include <cstdint>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// Each finding names its cause and, where there is one, the remedy. Warnings come first. For a profile that
// has been through a selection, these are the findings that it keeps of the whole.
std::vector<NoteRecord> Diagnose(const Profile& profile);

// Whether a report shows who called what.
enum class Callers : uint8_t { kHidden, kShown };

// What a report other than the summary repeats: the warnings that bear on what it shows.
std::vector<NoteRecord> WarningsForReport(const Profile& profile, Callers callers);

}  // namespace xprof
