// Whether the result is whole, and how the app ended.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

// A shell's, for a command that it did not find, and the dynamic loader's, for a missing library.
constexpr uint32_t kNotFoundExitCode = 127;

void CheckMissingStreams(const Profile& profile, Findings& findings) {
  if (profile.streams.empty()) {
    findings.push_back(Warning("The result is incomplete: it has no sample stream. Profile the app again."));
  }
  if (const size_t missing = profile.MissingStreamCount(); missing > 0) {
    findings.push_back(
        Warning(fmt::format("The result is incomplete: {} of its {} ranks wrote nothing. They need the same "
                            "directory, on a shared file system. If a script starts xprof for some ranks "
                            "only, name those with -ranks.",
                            missing, profile.manifest.rank_count)));
  }
}

void CheckEachStream(const Profile& profile, Findings& findings) {
  size_t cut_count = 0;
  for (const StreamInfo& stream : profile.streams) {
    if (!stream.has_end) ++cut_count;
    const bool is_first_cut = !stream.has_end && cut_count == 1;
    if (is_first_cut) {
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
    // Every rank of a job may have the same note.
    for (const NoteRecord& note : stream.notes) {
      if (std::ranges::count(findings, note.text, &NoteRecord::text) == 0) findings.push_back(note);
    }
  }
  if (cut_count > 1) {
    findings.push_back(
        Warning(fmt::format("{} of the {} streams end early.", cut_count, profile.streams.size())));
  }
}

}  // namespace

void CheckIntegrity(const Profile& profile, Findings& findings) {
  CheckMissingStreams(profile, findings);
  CheckEachStream(profile, findings);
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
  const char* hint = exit->code == kNotFoundExitCode
                         ? " That code often means that a script lacked a command or a library."
                         : "";
  findings.push_back(
      Warning(fmt::format("The app {} after {}.{}", how, Duration(profile.ElapsedNs()), hint)));
}

}  // namespace xprof
