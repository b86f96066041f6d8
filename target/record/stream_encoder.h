// Decides what goes into the stream, and keeps each of its epochs readable alone.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "target/base/check.h"
#include "target/format/records.h"
#include "target/record/pauses.h"
#include "target/record/recorder_limits.h"
#include "target/record/stack_interner.h"
#include "target/record/stream_writer.h"

namespace xprof {

// What the link has room for. The recorder never waits for it.
enum class LinkRoom : uint8_t {
  kWholeStack,
  kInnermostFrame,  // It is behind, so stacks are cut.
  kNone,            // It is far behind, so samples are dropped.
};

// The ids of frames, stacks and labels hold for one epoch. The stream's description and its metrics are
// repeated when an epoch starts, and a track when an epoch first uses it.
//
// It knows nothing of processes, and reads no file. For one thread at a time.
class StreamEncoder {
 public:
  StreamEncoder(ChunkOutput& output, const RecorderLimits& limits, ImageDeclarer declare_image);

  // For records that refer to no id of the encoder's.
  StreamWriter& writer() { return writer_; }

  // `preamble` holds encoded records. Metrics that were declared earlier come after `metrics`.
  void Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics, const ClockRecord& start,
             const std::string& preamble);
  void SetStart(const ClockRecord& start);
  void Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals);
  void End();

  // Replaces a metric with the same id.
  void DeclareMetric(const MetricRecord& metric);
  // Null if no metric has the role.
  const MetricRecord* FindMetric(MetricRole role) const;
  uint32_t AddTrack(TrackRecord track);

  void SetPaused(uint64_t time_ns, bool is_paused);
  const Pauses& pauses() const { return pauses_; }
  void CountPausedWeight(uint32_t metric, uint64_t weight) { paused_weights_[metric] += weight; }
  uint64_t PausedWeight(uint32_t metric) const;

  void CountLoss(LossKind kind, uint64_t count) { losses_[static_cast<size_t>(kind)] += count; }
  void AddNote(const NoteRecord& note);
  void AddGap(const GapRecord& gap);

  // Call it once before each sample, slice or counter. It may start a new epoch. If there is no room, it
  // counts the loss.
  XPROF_MUST_USE LinkRoom MakeRoom();
  // False if an image is not ready; see StackInterner::Intern.
  XPROF_MUST_USE bool InternStack(const std::vector<Frame>& frames, StackEnd end, uint32_t& stack);
  void WriteLabels(const LabelsRecord& labels);
  void Write(uint64_t time_ns, const SampleRecord& sample) { writer_.WriteAt(time_ns, sample); }
  void Write(uint64_t start_ns, const SliceRecord& slice);
  void Write(uint64_t time_ns, const CounterRecord& counter);

 private:
  struct Track {
    TrackRecord record;
    uint32_t written_epoch = kNoEpoch;
  };

  void WriteDeclarations();
  void DeclareTrack(uint32_t id);
  Track& TrackWithId(uint32_t id);

  const RecorderLimits limits_;
  ChunkOutput& output_;
  StreamWriter writer_;
  StackInterner stacks_;

  bool has_begun_ = false;
  StreamRecord stream_;
  ClockRecord start_;
  std::vector<MetricRecord> metrics_;  // In the order of their columns.
  std::vector<Track> tracks_;          // By id, from one.

  Pauses pauses_;
  std::map<uint32_t, uint64_t> paused_weights_;  // By metric.
  std::array<uint64_t, kLossKindCount> losses_{};
  std::set<std::string> written_notes_;
  std::set<std::pair<GapCause, std::string>> written_gaps_;
};

}  // namespace xprof
