#include "host/import/perf_import.h"

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/import/imported_metrics.h"
#include "host/import/record_replay.h"
#include "host/import/recorded_files.h"
#include "host/result/chunk_file.h"
#include "target/arch/arch.h"
#include "target/base/text.h"
#include "target/record/recorder.h"

namespace xprof {
namespace {

// The importer has one thread, so it does no harm that Put waits for the disk.
class StreamFile final : public ChunkOutput {
 public:
  explicit StreamFile(const fs::path& path) : file_(path) {}

  size_t BacklogBytes() const override { return 0; }
  void Put(std::string chunk) override { file_.Write(CompressChunk(chunk)); }
  void Commit() { file_.Commit(); }

 private:
  AtomicFile file_;
};

UnwindTarget UnwindTargetOf(const StreamRecord& machine) {
  UnwindTarget target;
  // No stack copy of an unknown machine reaches the unwinder, so the default does for it.
  if (const Arch* arch = FindArchByName(machine.architecture)) {
    target.arch = arch;
    target.code_address_mask = arch->assumed_code_address_mask;
  }
  return target;
}

void NoteDamage(const ReplaySummary& summary, NoteSink& notes) {
  if (summary.unreadable_samples > 0) {
    notes.OnNote(Severity::kWarning,
                 fmt::format("{} samples of the recording could not be read.", summary.unreadable_samples));
  }
  if (!summary.is_whole) {
    notes.OnNote(Severity::kWarning,
                 "The recording is truncated or damaged. All before that place was imported.");
  }
}

void NoteUnverifiedFiles(const std::set<std::string>& unverified, NoteSink& notes) {
  constexpr size_t kMostNames = 4;
  if (unverified.empty()) return;

  std::vector<std::string> names(unverified.begin(), unverified.end());
  const bool has_others = names.size() > kMostNames;
  if (has_others) names.resize(kMostNames);
  notes.OnNote(Severity::kNote,
               fmt::format("The recording has no build id for {}{}, so their names are right only "
                           "if the files have not changed since.",
                           Join(names, ", "), has_others ? " and others" : ""));
}

}  // namespace

void ImportRecording(const PerfFile& recording, ImageStore& store, const fs::path& stream_path) {
  const RecordingDescription& description = recording.description();
  RecordedFiles files(description, store);
  StreamFile output(stream_path);
  Recorder recorder(UnwindTargetOf(description.machine()), files, output);
  ImportedMetrics metrics(description.events(), recorder.metric_ids());

  StreamRecord stream = description.machine();
  stream.driver = kImportDriverName;
  stream.samples_kernel = true;
  recorder.Begin(stream, metrics.Metrics(), {.time_ns = kNoTime});

  const ReplaySummary summary =
      RecordReplay(recording, recorder.samples(), recorder.code(), files, metrics).Run();
  NoteDamage(summary, recorder.samples());
  NoteUnverifiedFiles(files.unverified(), recorder.samples());

  for (const MetricRecord& metric : metrics.Metrics()) recorder.CorrectMetric(metric);
  recorder.CorrectStart({.time_ns = summary.start_ns});
  recorder.Checkpoint({.time_ns = summary.end_ns}, metrics.Totals());
  // Without its end, a stream reads as incomplete.
  if (summary.is_whole && summary.unreadable_samples == 0) recorder.End();
  output.Commit();
}

}  // namespace xprof
