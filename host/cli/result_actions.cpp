// The actions on a stored result.
#include <algorithm>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/cli/command.h"
#include "host/collect/job.h"
#include "host/collect/live_control.h"
#include "host/diagnosis/diagnosis.h"
#include "host/load/open_profile.h"
#include "host/report/columns.h"

namespace xprof {
ResultDir OpenResult(const Command& command, size_t index) {
  if (index < command.results.size())
    return ResultDir::Open(command.user_data_dir / WithJobId(command.results[index]));
  return ResultDir::OpenLatest(command.user_data_dir.empty() ? "." : command.user_data_dir);
}

int Judge(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity != Severity::kNote) Warn(finding.text);
  }
  return static_cast<int>(profile.IsUsable() ? ExitStatus::kOk : ExitStatus::kFailed);
}

void SayNotes(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity == Severity::kNote) Say(finding.text);
  }
}

int ControlAction(Command& command) {
  const ResultDir result = OpenResult(command);
  std::map<std::string, size_t> states;
  size_t absent = 0;
  for (const fs::path& stream : result.StreamPaths()) {
    const std::optional<std::string> state = SendToCollection(stream, command.control);
    ++(state ? states[*state] : absent);
  }
  if (states.empty())
    throw Error("no collection of yours is writing " + result.path().string() + " on this machine",
                "give the command as the same user, where xprof runs, while it runs");
  if (absent > 0 && !result.manifest().job.empty())
    Warn(std::to_string(absent) + " ranks have ended or run on other hosts, and were not reached.");
  Output out(STDOUT_FILENO);
  for (const auto& [state, count] : states)
    out.Write(state + (count > 1 ? " (" + std::to_string(count) + " streams)\n" : "\n"));
  out.Finish();
  return 0;
}

int FinalizeAction(Command& command) {
  int status = 0;
  for (size_t index = 0; index < std::max<size_t>(command.results.size(), 1); ++index) {
    const ResultDir result = OpenResult(command, index);
    if (result.is_archive())
      throw UsageError("an archive is never changed",
                       "unpack it into a directory with 'sqlite3 FILE -Ax', and finalize that");
    Say("Using result path `" + result.path().string() + "'");
    Profile profile = ResolveProfile(result, ImageStore(command.paths), Detail::kSums);
    StoreSymbols(profile, result);
    SayNotes(profile);
    status = std::max(status, Judge(profile));
  }
  Say("Executing actions 100 % done");
  return status;
}

}  // namespace xprof
