#include "target/record/stream_encoder.h"

#include <algorithm>

namespace xprof {

StreamEncoder::StreamEncoder(ChunkOutput& output, const RecorderLimits& limits, ImageDeclarer declare_image)
    : limits_(limits), output_(output), writer_(output), stacks_(writer_, std::move(declare_image)) {}

void StreamEncoder::Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics,
                          const ClockRecord& start, const std::string& preamble) {
  has_begun_ = true;
  stream_ = stream;
  start_ = start;
  metrics_.insert(metrics_.begin(), metrics.begin(), metrics.end());

  WriteDeclarations();
  writer_.WriteEncoded(preamble);
  writer_.Flush();
}

void StreamEncoder::SetStart(const ClockRecord& start) {
  start_ = start;
  writer_.Write(start_);
}

void StreamEncoder::Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals) {
  for (const TotalRecord& total : totals) writer_.Write(total);
  for (size_t kind = 0; kind < losses_.size(); ++kind) {
    if (losses_[kind] > 0) writer_.Write(LossRecord{static_cast<LossKind>(kind), losses_[kind]});
  }
  writer_.Write(now);
  writer_.Flush();
}

void StreamEncoder::End() {
  WriteDeclarations();  // Once more, in case the first chunk gets damaged.
  writer_.Write(EndRecord{});
  writer_.Flush();
}

void StreamEncoder::DeclareMetric(const MetricRecord& metric) {
  const auto has_same_id = [&](const MetricRecord& other) { return other.id == metric.id; };
  const auto earlier = std::find_if(metrics_.begin(), metrics_.end(), has_same_id);
  if (earlier != metrics_.end()) {
    *earlier = metric;
  } else {
    metrics_.push_back(metric);
  }
  if (has_begun_) writer_.Write(metric);
}

const MetricRecord* StreamEncoder::FindMetric(MetricRole role) const {
  for (const MetricRecord& metric : metrics_) {
    if (metric.role == role) return &metric;
  }
  return nullptr;
}

uint32_t StreamEncoder::AddTrack(TrackRecord track) {
  const auto id = static_cast<uint32_t>(tracks_.size() + 1);
  track.id = id;
  tracks_.push_back({std::move(track), kNoEpoch});
  DeclareTrack(id);
  return id;
}

void StreamEncoder::SetPaused(uint64_t time_ns, bool is_paused) {
  const bool has_changed = pauses_.Set(time_ns, is_paused);
  if (!has_changed) return;
  writer_.Write(PauseRecord{time_ns, is_paused});
  writer_.Flush();
}

uint64_t StreamEncoder::PausedWeight(uint32_t metric) const {
  const auto found = paused_weights_.find(metric);
  return found != paused_weights_.end() ? found->second : 0;
}

void StreamEncoder::AddNote(const NoteRecord& note) {
  const bool is_new = written_notes_.insert(note.text).second;
  if (is_new) writer_.Write(note);
}

void StreamEncoder::AddGap(const GapRecord& gap) {
  if (written_gaps_.size() >= kMaxGapsInStream) return;
  const bool is_new = written_gaps_.emplace(gap.cause, gap.program).second;
  if (is_new) writer_.Write(gap);
}

LinkRoom StreamEncoder::MakeRoom() {
  const size_t backlog_bytes = output_.BacklogBytes();
  if (backlog_bytes >= limits_.drop_backlog_bytes) {
    CountLoss(LossKind::kLinkSlow, 1);
    return LinkRoom::kNone;
  }

  const bool is_epoch_full =
      stacks_.size() >= limits_.epoch_entries || writer_.epoch_bytes() >= limits_.epoch_bytes;
  if (is_epoch_full) {
    writer_.StartEpoch();
    stacks_.Clear();
    WriteDeclarations();
  }
  return backlog_bytes >= limits_.cut_backlog_bytes ? LinkRoom::kInnermostFrame : LinkRoom::kWholeStack;
}

bool StreamEncoder::InternStack(const std::vector<Frame>& frames, StackEnd end, uint32_t& stack) {
  return stacks_.Intern(IsIncomplete(end) ? kSkippedStack : kRootStack, frames, stack);
}

void StreamEncoder::WriteLabels(const LabelsRecord& labels) {
  if (labels.id == kNoLabels) return;
  DeclareTrack(labels.queue_track);
  writer_.Write(labels);
}

void StreamEncoder::Write(uint64_t start_ns, const SliceRecord& slice) {
  DeclareTrack(slice.track);
  writer_.WriteAt(start_ns, slice);
}

void StreamEncoder::Write(uint64_t time_ns, const CounterRecord& counter) {
  DeclareTrack(counter.track);
  writer_.WriteAt(time_ns, counter);
}

void StreamEncoder::WriteDeclarations() {
  writer_.Write(stream_);
  writer_.Write(start_);
  for (const MetricRecord& metric : metrics_) writer_.Write(metric);
}

// An app may make queues without end, so repeating all tracks could fill each epoch as soon as it starts.
void StreamEncoder::DeclareTrack(uint32_t id) {
  if (id == kOwnThreadTrack) return;
  Track& track = TrackWithId(id);
  const bool has_device = track.record.kind == TrackKind::kQueue && track.record.parent != 0;
  if (has_device) {
    Track& device = TrackWithId(track.record.parent);
    writer_.WriteOncePerEpoch(device.record, device.written_epoch);
  }
  writer_.WriteOncePerEpoch(track.record, track.written_epoch);
}

StreamEncoder::Track& StreamEncoder::TrackWithId(uint32_t id) {
  XPROF_CHECK(id >= 1 && id <= tracks_.size());
  return tracks_[id - 1];
}

}  // namespace xprof
