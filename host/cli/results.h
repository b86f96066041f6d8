// What the actions share: finding a result, finishing a new one, and telling the user about its profile.
#pragma once

#include <string>

#include "host/base/error.h"
#include "host/cli/command.h"
#include "host/model/profile.h"
#include "host/result/result_dir.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// As many as -r names, or one, which is the latest.
size_t ResultCount(const Command& command);
ResultDir OpenResult(const Command& command, size_t index = 0);

// The path of a new result, which may still hold @@@ and {at}.
std::string NewResultPattern(const Command& command);

struct FinalizedProfile {
  Profile profile;
  bool is_stored = true;  // False if the symbols could not be written, of which the user has been told.
};

// Resolves and stores the symbols of a new result, unless the command defers that.
FinalizedProfile FinalizeNewResult(const Command& command, const ResultDir& result, const ImageStore& store);
// Does that, prints the summary and the warnings, and returns the exit code.
int FinalizeAndSummarize(const Command& command, const ResultDir& result, const ImageStore& store);

// The start of VTune's line, for which scripts search.
std::string ResultPathMessage(const ResultDir& result);
// VTune's last line, likewise.
void SayDone();

void PrintWarnings(const Profile& profile);
void PrintNotes(const Profile& profile);
// A profile that is incomplete or empty is a failure.
ExitStatus ExitStatusFor(const Profile& profile);

}  // namespace xprof
