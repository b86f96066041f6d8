// The actions that steer a result's collection, and that resolve its symbols again.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/results.h"
#include "host/collect/live_control.h"
#include "host/load/open_profile.h"

namespace xprof {

ExitStatus ControlAction(const Command& command) {
  const ResultDir result = OpenResult(command);
  std::map<std::string, size_t> stream_count_of_state;
  size_t unreached_count = 0;
  for (const fs::path& stream : result.StreamPaths()) {
    const std::optional<std::string> state = SendToCollection(stream, command.control);
    if (state) {
      ++stream_count_of_state[*state];
    } else {
      ++unreached_count;
    }
  }

  if (stream_count_of_state.empty()) {
    throw Error("no collection of yours is writing " + result.path().string() + " on this machine",
                "give the command as the same user, where xprof runs, while it runs");
  }
  const bool is_mpi_job = !result.manifest().job.empty();
  if (unreached_count > 0 && is_mpi_job) {
    Warn(fmt::format("{} ranks have ended or run on other hosts, and were not reached.", unreached_count));
  }

  Output out(STDOUT_FILENO);
  for (const auto& [state, count] : stream_count_of_state) {
    out.Write(count == 1 ? state + "\n" : fmt::format("{} ({} streams)\n", state, count));
  }
  out.Finish();
  return ExitStatus::kOk;
}

ExitStatus FinalizeAction(const Command& command) {
  ExitStatus status = ExitStatus::kOk;
  for (size_t index = 0; index < ResultCount(command); ++index) {
    const ResultDir result = OpenResult(command, index);
    if (result.is_archive()) {
      throw UsageError("an archive is never changed",
                       "unpack it into a directory with 'sqlite3 FILE -Ax', and finalize that");
    }
    Say(ResultPathMessage(result));

    Profile profile = ResolveProfile(result, ImageStore(command.paths), Detail::kSums);
    StoreSymbols(profile, result);
    PrintNotes(profile);
    PrintWarnings(profile);
    status = std::max(status, ExitStatusFor(profile));
  }
  SayDone();
  return status;
}

}  // namespace xprof
