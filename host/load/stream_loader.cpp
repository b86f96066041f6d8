#include "host/load/stream_loader.h"

#include <utility>
#include <vector>

#include "host/load/generated_code.h"
#include "host/load/stream_timeline.h"
#include "host/load/task_labels.h"
#include "host/load/version_1.h"
#include "host/model/arithmetic.h"
#include "host/result/chunk_file.h"

namespace xprof {
namespace {

// More would bury the report, and only a faulty target sends so many.
constexpr size_t kMaxNotesInStream = 100;

// Decodes the records of one stream. It takes those about the run itself, and hands each of the others to the
// part of the loader that knows it.
class StreamLoader {
 public:
  // The profile must have an empty StreamInfo at the index `stream`.
  StreamLoader(ProfileBuilder& builder, uint32_t stream, Detail detail)
      : builder_(builder),
        profile_(builder.profile()),
        stream_(profile_.streams[stream]),
        detail_(detail),
        ids_(builder, stream),
        timeline_(builder, stream, ids_, detail) {}

  void Load(const ByteSource& file) {
    const size_t first_sample = profile_.samples.size();
    stream_.damage = ReadChunks(
        file, [this](const ChunkHeader& header, ByteReader payload) { LoadChunk(header, payload); });

    MapClock();
    ids_.metrics.AddUp(first_sample);
    NameGeneratedCode(profile_, first_sample, std::move(generated_functions_));
    ids_.threads.ApplyNamesFromApp();
    if (detail_ == Detail::kEverySample) LabelSamplesWithTasks(builder_, first_sample);
  }

  void Take(const StreamRecord& record) { stream_.description = record; }
  void Take(const PauseRecord& record) { stream_.pauses.push_back(record); }
  void Take(const TrialBuildRecord& record) { stream_.trial_builds.push_back(record); }
  void Take(const ClockPairRecord& record) { clock_pairs_.push_back(record); }
  void Take(const ExitRecord& record) { stream_.exit = record; }
  void Take(const EndRecord& /*record*/) { stream_.has_end = true; }
  void Take(const SourceRecord& record) { profile_.kernel_sources[record.name] = record; }
  void Take(const GeneratedFunctionRecord& record) { generated_functions_.push_back(record); }
  void Take(const Version1SampleRecord& record) { ConvertVersion1Sample(record, timeline_); }

  void Take(const MetricRecord& record) {
    ids_.metrics.Take(is_version_1_ ? ConvertVersion1Metric(record) : record);
  }

  void Take(const ClockRecord& record) {
    if (record.time_ns == kNoTime) return;
    if (!has_start_ || record.time_ns < stream_.start.time_ns) stream_.start = record;
    if (record.time_ns >= stream_.end.time_ns) stream_.end = record;
    has_start_ = true;
  }

  void Take(const LossRecord& record) {
    const auto kind = static_cast<size_t>(record.kind);
    if (kind < stream_.losses.size()) stream_.losses[kind] = record.count;
  }

  void Take(const GapRecord& record) {
    if (stream_.gaps.size() < kMaxGapsInStream) stream_.gaps.push_back(record);
  }

  void Take(const NoteRecord& record) {
    if (stream_.notes.size() < kMaxNotesInStream) stream_.notes.push_back(record);
  }

 private:
  // The pairs know better than the agent, which has only the offset from before the run.
  void MapClock() {
    if (clock_pairs_.empty() || !has_start_) return;
    stream_.clock_map = ClockMap(clock_pairs_);
    stream_.start.unix_ns = stream_.clock_map.ToUnixNs(stream_.start.time_ns);
    stream_.end.unix_ns = stream_.clock_map.ToUnixNs(stream_.end.time_ns);
  }

  void LoadChunk(const ChunkHeader& header, ByteReader payload) {
    is_version_1_ = header.version == 1;
    if (header.epoch != epoch_) {
      epoch_ = header.epoch;
      ids_.code.StartEpoch();
      ids_.tracks.StartEpoch();
    }
    timeline_.StartChunk();

    RecordView view;
    while (NextRecord(payload, view)) LoadRecord(view);
    if (!payload.ok()) ++stream_.malformed_records;
  }

  void LoadRecord(const RecordView& view) {
    switch (view.type) {
      case SampleRecord::kType:
        return is_version_1_ ? Decode<Version1SampleRecord>(view, *this)
                             : Decode<SampleRecord>(view, timeline_);
      case SliceRecord::kType:
        return Decode<SliceRecord>(view, timeline_);
      case CounterRecord::kType:
        return Decode<CounterRecord>(view, timeline_);
      case ImageRecord::kType:
        return Decode<ImageRecord>(view, ids_.code);
      case FrameRecord::kType:
        return Decode<FrameRecord>(view, ids_.code);
      case StacksRecord::kType:
        return Decode<StacksRecord>(view, ids_.code);
      case ProcessRecord::kType:
        return Decode<ProcessRecord>(view, ids_.threads);
      case ThreadRecord::kType:
        return Decode<ThreadRecord>(view, ids_.threads);
      case ThreadNameRecord::kType:
        return Decode<ThreadNameRecord>(view, ids_.threads);
      case TrackRecord::kType:
        return Decode<TrackRecord>(view, ids_.tracks);
      case LabelsRecord::kType:
        return Decode<LabelsRecord>(view, ids_.tracks);
      case TotalRecord::kType:
        return Decode<TotalRecord>(view, ids_.metrics);
      case FormulaRecord::kType:
        return Decode<FormulaRecord>(view, ids_.metrics);
      case MetricRecord::kType:
        return Decode<MetricRecord>(view, *this);
      case StreamRecord::kType:
        return Decode<StreamRecord>(view, *this);
      case ClockRecord::kType:
        return Decode<ClockRecord>(view, *this);
      case ClockPairRecord::kType:
        return Decode<ClockPairRecord>(view, *this);
      case PauseRecord::kType:
        return Decode<PauseRecord>(view, *this);
      case TrialBuildRecord::kType:
        return Decode<TrialBuildRecord>(view, *this);
      case LossRecord::kType:
        return Decode<LossRecord>(view, *this);
      case GapRecord::kType:
        return Decode<GapRecord>(view, *this);
      case NoteRecord::kType:
        return Decode<NoteRecord>(view, *this);
      case SourceRecord::kType:
        return Decode<SourceRecord>(view, *this);
      case GeneratedFunctionRecord::kType:
        return Decode<GeneratedFunctionRecord>(view, *this);
      case ExitRecord::kType:
        return Decode<ExitRecord>(view, *this);
      case EndRecord::kType:
        return Decode<EndRecord>(view, *this);
      default:
        return;  // A later release may add records that this one can do without.
    }
  }

  template <typename Record, typename Taker>
  void Decode(const RecordView& view, Taker& taker) {
    Record record;
    if (view.As(record)) {
      taker.Take(record);
    } else {
      ++stream_.malformed_records;
    }
  }

  ProfileBuilder& builder_;
  Profile& profile_;
  StreamInfo& stream_;
  const Detail detail_;
  StreamIds ids_;
  StreamTimeline timeline_;
  std::vector<GeneratedFunctionRecord> generated_functions_;
  std::vector<ClockPairRecord> clock_pairs_;
  uint32_t epoch_ = 0;
  bool is_version_1_ = false;
  bool has_start_ = false;
};

}  // namespace

void LoadStream(const ByteSource& file, ProfileBuilder& builder, Detail detail) {
  std::vector<StreamInfo>& streams = builder.profile().streams;
  const uint32_t stream = NextIndex(streams);
  streams.emplace_back();
  StreamLoader(builder, stream, detail).Load(file);
}

}  // namespace xprof
