#include "target/record/file_losses.h"

#include "target/base/text.h"

namespace xprof {
namespace {

const char* RemedyForLoss(FileLoss loss) {
  switch (loss) {
    case FileLoss::kNoPermission:
      return "Make it readable for this user.";
    case FileLoss::kNoDescriptors:
      return "Raise 'ulimit -Hn' on the target.";
    default:
      return "Have the app leave it in place until the run ends.";
  }
}

}  // namespace

const char* ExplainLoss(FileLoss loss) {
  switch (loss) {
    case FileLoss::kNone:
      return "";
    case FileLoss::kGone:
      return "it was deleted, overwritten or unmounted before the agent could read it";
    case FileLoss::kNoPermission:
      return "this user may not read it";
    case FileLoss::kNoDescriptors:
      return "the agent had run out of file descriptors";
    case FileLoss::kNoRoom:
      return "it was deleted or overwritten, and did not fit in the agent's room for copies";
    case FileLoss::kNotElf:
      return "it is no ELF file, and none was found in it";
  }
  return "";
}

void FileLosses::Add(FileLoss loss, const std::string& path, uint64_t samples) {
  // Code in another format was never to be had, and is reported with other code that has no names.
  if (loss == FileLoss::kNone || loss == FileLoss::kNotElf || samples == 0) return;

  Tally& tally = tallies_[loss];
  tally.samples += samples;
  ++tally.files;
  if (samples > tally.worst_samples) {
    tally.worst_samples = samples;
    tally.worst_name = BaseName(path);
  }
}

std::vector<NoteRecord> FileLosses::Notes(uint64_t all_samples) const {
  // Less than this hardly changes a report, and a short run should not be warned of a sample or two.
  constexpr uint64_t kSpoilingPercent = 2;
  constexpr uint64_t kFewestSpoilingSamples = 3;

  std::vector<NoteRecord> notes;
  for (const auto& entry : tallies_) {
    const FileLoss loss = entry.first;
    const Tally& tally = entry.second;
    const bool spoils_result =
        tally.samples >= kFewestSpoilingSamples && tally.samples * 100 >= all_samples * kSpoilingPercent;
    const bool is_our_limit = loss == FileLoss::kNoDescriptors || loss == FileLoss::kNoRoom;
    if (!spoils_result && !is_our_limit) continue;
    notes.push_back(
        {spoils_result ? Severity::kWarning : Severity::kNote, Describe(loss, tally, all_samples)});
  }
  return notes;
}

std::string FileLosses::Describe(FileLoss loss, const Tally& tally, uint64_t all_samples) {
  std::string files = tally.worst_name;
  if (tally.files > 1) files += " and " + std::to_string(tally.files - 1) + " more";
  return std::to_string(tally.samples) + " of " + std::to_string(all_samples) +
         " samples lack names or callers, because a binary could not be read (" + files +
         "): " + ExplainLoss(loss) + ". " + RemedyForLoss(loss);
}

}  // namespace xprof
