// Whether the result is whole, and how the app ended.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"

namespace xprof {

void CheckIntegrity(const Profile& profile, Findings& findings) {
  if (profile.streams.empty())
    findings.push_back(Warning("The result is incomplete: it has no sample stream. Profile the app again."));
  if (const size_t missing = profile.MissingStreamCount(); missing > 0) {
    findings.push_back(
        Warning(fmt::format("The result is incomplete: {} of its {} ranks wrote nothing. They need the same "
                            "directory, on a shared file system. If a script starts xprof for some ranks "
                            "only, name those with -ranks.",
                            missing, profile.manifest.rank_count)));
  }
  size_t cut_count = 0;
  for (const StreamInfo& stream : profile.streams) {
    if (!stream.has_end && ++cut_count == 1) {
      findings.push_back(Warning(
          fmt::format("The result is incomplete: its stream ends after {}, before the run did. All up to "
                      "there is reported; profile the app again for the rest.",
                      Duration(stream.ElapsedNs()))));
    }
    if (stream.IsDamaged()) {
      findings.push_back(Warning(fmt::format(
          "The result is damaged: {} bytes, {} whole chunks and {} records were skipped, with their "
          "samples. Copy the result again, or profile the app again.",
          stream.damage.skipped_bytes, stream.damage.missing_chunks, stream.malformed_records)));
    }
    for (const NoteRecord& note : stream.notes) {
      if (std::ranges::count(findings, note.text, &NoteRecord::text) == 0) findings.push_back(note);
    }
  }
  if (cut_count > 1)
    findings.push_back(
        Warning(fmt::format("{} of the {} streams end early.", cut_count, profile.streams.size())));
  if (profile.symbols_are_damaged) {
    findings.push_back(
        Warning("The result's symbols are damaged, and were looked up again. 'xprof -finalize -r DIR' "
                "repairs them."));
  }
}

void CheckExit(const Profile& profile, Findings& findings) {
  const ExitRecord* exit = profile.Exit();
  if (exit == nullptr || exit->code == 0 || exit->was_told_to_stop) return;
  const std::string how = exit->signal != 0
                              ? fmt::format("died of signal {} ({})", exit->signal, exit->signal_name)
                              : fmt::format("failed with exit code {}", exit->code);
  findings.push_back(Warning(fmt::format(
      "The app {} after {}.{}", how, Duration(profile.ElapsedNs()),
      exit->code == 127 ? " That code often means that a script lacked a command or a library." : "")));
}

}  // namespace xprof
