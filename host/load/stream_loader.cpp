#include "host/load/stream_loader.h"

#include <algorithm>
#include <utility>

#include "host/model/escaped_time.h"
#include "host/load/generated_code.h"
#include "host/load/task_labels.h"

namespace xprof {
namespace {

constexpr uint32_t kUndefined = UINT32_MAX;
constexpr uint64_t kMaxIdsPerEpoch = 1 << 23;
constexpr size_t kMaxNotes = 100;

// What an epoch's ids stand for in the profile.
class IdTable {
 public:
  uint32_t Get(uint32_t id, uint32_t fallback) const {
    return id < indexes_.size() && indexes_[id] != kUndefined ? indexes_[id] : fallback;
  }
  void Set(uint64_t id, uint32_t index) {
    if (id >= kMaxIdsPerEpoch) return;
    if (id >= indexes_.size()) indexes_.resize(id + 1, kUndefined);
    indexes_[id] = index;
  }
  void Clear() { indexes_.clear(); }

 private:
  std::vector<uint32_t> indexes_;
};

template <typename List>
uint32_t Append(List& list, typename List::value_type item) {
  list.push_back(std::move(item));
  return static_cast<uint32_t>(list.size() - 1);
}

class StreamLoader {
 public:
  StreamLoader(ProfileBuilder& builder, Detail detail)
      : builder_(builder),
        profile_(builder.profile()),
        detail_(detail),
        index_(Append(profile_.streams, {})),
        info_(profile_.streams.back()) {}

  void Load(const ByteSource& file) {
    const size_t first_sample = profile_.samples.size();
    info_.damage = ReadChunks(file, [this](const ChunkHeader& header, ByteReader payload) {
      if (std::exchange(epoch_, header.epoch) != header.epoch) {
        for (IdTable* table : {&frames_, &stacks_, &labels_}) table->Clear();
      }
      time_ns_ = 0;
      for (RecordView view; NextRecord(payload, view);) {
        Dispatch<SampleRecord, StacksRecord, FrameRecord, StreamRecord, ClockRecord, MetricRecord,
                 TotalRecord, ProcessRecord, ThreadRecord, ImageRecord, LabelsRecord, LossRecord, NoteRecord,
                 ExitRecord, EndRecord, SourceRecord, FormulaRecord, GeneratedFunctionRecord, PauseRecord,
                 ThreadNameRecord, GapRecord>(view);
      }
      if (!payload.ok()) ++info_.malformed_records;
    });
    AddTotals(first_sample);
    AddEscapedTime(first_sample);
    NameGeneratedCode(profile_, first_sample, std::move(generated_));
    NameThreads();
    if (detail_ == Detail::kEverySample) LabelSamplesInSpans(profile_, first_sample);
  }

 private:
  void NameThreads() {
    for (const auto& entry : threads_) {
      ThreadRecord& thread = profile_.threads[entry.second].record;
      const auto names = thread_names_.find(thread.tid);
      for (size_t index = 0; names != thread_names_.end() && index < names->second.size(); ++index) {
        const ThreadNameRecord& named = names->second[index];
        if (named.time_ns >= thread.start_ns && (thread.end_ns == 0 || named.time_ns <= thread.end_ns))
          thread.name = named.name;
      }
    }
  }

  // An event that shared a counter with others stands for the time that it missed, too.
  void AddTotals(size_t first_sample) {
    std::vector<double> scales(profile_.metrics.size(), 1);
    const auto scaled = [&](uint64_t value, uint8_t metric) {
      return scales[metric] == 1
                 ? value
                 : static_cast<uint64_t>(std::min(static_cast<double>(value) * scales[metric], 1e19));
    };
    for (const auto& [index, total] : totals_) {
      if (total.running_ns > 0 && total.running_ns < total.enabled_ns)
        scales[index] = static_cast<double>(total.enabled_ns) / static_cast<double>(total.running_ns);
      MetricInfo& metric = profile_.metrics[index];
      metric.counted += scaled(total.total, index);
      metric.enabled_ns += total.enabled_ns;
      metric.running_ns += total.running_ns;
    }
    for (auto sample = profile_.samples.begin() + static_cast<ptrdiff_t>(first_sample);
         sample != profile_.samples.end(); ++sample) {
      sample->weight = scaled(sample->weight, sample->metric);
      profile_.metrics[sample->metric].sampled += sample->weight;
      profile_.metrics[sample->metric].sample_count += sample->count;
      profile_.metrics[sample->metric].had_samples = true;
    }
  }

  // The events' total lacks what escaped them, so that would not even show as unsampled.
  void AddEscapedTime(size_t first_sample) {
    const auto metric = metrics_.find(kCpuTimeMetric);
    if (metric == metrics_.end() || !totals_.contains(metric->second)) return;
    const uint8_t index = metric->second;
    StreamCpuTime time{.counted_ns = totals_[index].total};
    for (size_t sample = first_sample; sample < profile_.samples.size(); ++sample) {
      if (profile_.samples[sample].metric == index) time.sampled_ns += profile_.samples[sample].weight;
    }
    info_.escaped_ns = EscapedNs(info_, time);
    if (!IsSampledByPtrace(info_)) profile_.metrics[index].counted += info_.escaped_ns;
  }

  template <typename... Records>
  void Dispatch(const RecordView& view) {
    (void)((view.type == Records::kType && (Decode<Records>(view), true)) || ...);
  }

  template <typename Record>
  void Decode(const RecordView& view) {
    Record record;
    view.As(record) ? Take(record) : void(++info_.malformed_records);
  }

  void Take(const StreamRecord& record) { info_.description = record; }
  void Take(const SourceRecord& record) { profile_.kernel_sources[record.name] = record; }
  void Take(const GeneratedFunctionRecord& record) { generated_.push_back(record); }
  void Take(const PauseRecord& record) { info_.pauses.push_back(record); }
  void Take(const ThreadNameRecord& record) { thread_names_[record.tid].push_back(record); }
  void Take(const ExitRecord& record) { info_.exit = record; }
  void Take(const EndRecord& /*record*/) { info_.has_end = true; }

  void Take(const ClockRecord& record) {
    if (record.time_ns == kNoTime) return;
    if (!std::exchange(has_start_, true) || record.time_ns < info_.start.time_ns) info_.start = record;
    if (record.time_ns >= info_.end.time_ns) info_.end = record;
  }

  void Take(const LossRecord& record) {
    if (const auto kind = static_cast<size_t>(record.kind); kind < info_.losses.size())
      info_.losses[kind] = record.count;
  }

  void Take(const GapRecord& record) {
    if (info_.gaps.size() < kMaxGapsInStream) info_.gaps.push_back(record);
  }

  void Take(const NoteRecord& record) {
    if (info_.notes.size() < kMaxNotes) info_.notes.push_back(record);
  }

  void Take(const FormulaRecord& record) { builder_.AddFormula(record); }

  void Take(const MetricRecord& record) {
    if (const auto index = builder_.AddMetric(record)) metrics_[record.id] = *index;
  }

  void Take(const TotalRecord& record) {
    if (const auto metric = MetricOf(record.metric)) totals_[*metric] = record;
  }

  void Take(const ProcessRecord& record) { profile_.processes[ProcessOf(record.id)] = record; }

  void Take(const ThreadRecord& record) {
    const uint32_t process = ProcessOf(record.process);
    profile_.threads[ThreadOf(record.id, process)] = {index_, process, record};
  }

  void Take(const ImageRecord& record) { images_[record.id] = builder_.AddImage({record}); }

  void Take(const FrameRecord& record) {
    const auto image = images_.find(record.image);
    if (image == images_.end()) return;
    const uint64_t offset = record.offset - (record.is_return ? 1 : 0);
    // Generated code is named by the time of each sample.
    if (profile_.images[image->second].record.kind == ImageKind::kAnonymous) may_sum_ = false;
    frames_.Set(record.id, builder_.AddFrame(image->second, offset));
  }

  void Take(const StacksRecord& record) {
    uint32_t stack = StackOf(record.parent);
    uint64_t id = record.first_id;
    for (const uint32_t frame_id : record.frames) {
      const uint32_t frame = frames_.Get(frame_id, kUnknownFrame);
      const bool is_damaged = frame == kUnknownFrame || is_damaged_[stack];
      // What lies outside a lost frame cannot be shown as its caller's.
      stack = frame == kUnknownFrame ? kUnknownStack : builder_.AddStack(stack, frame);
      if (stack >= is_damaged_.size()) is_damaged_.resize(2 * profile_.stacks.size());
      is_damaged_[stack] = is_damaged;
      stacks_.Set(id++, stack);
    }
  }

  void Take(const LabelsRecord& record) { labels_.Set(record.id, builder_.AddLabels(record.labels)); }

  void Take(const SampleRecord& record) {
    time_ns_ += static_cast<uint64_t>(record.time_step_ns);
    const std::optional<uint8_t> metric = MetricOf(record.metric);
    if (!metric) return void(++info_.malformed_records);
    const uint32_t stack = record.stack == kRootStack ? kUnknownStack : StackOf(record.stack);
    const bool is_damaged = is_damaged_[stack] || static_cast<size_t>(record.end) >= kStackEndCount;
    const Sample sample{time_ns_,
                        record.weight,
                        stack,
                        ThreadOf(record.thread, kUndefined),
                        labels_.Get(record.labels, 0),
                        static_cast<uint16_t>(record.cpu),
                        *metric,
                        is_damaged ? StackEnd::kDamaged : record.end};
    if (may_sum_ && sample.labels == 0 && AddToSum(sample)) return;
    builder_.AddSample(sample, record.duration_ns, record.delay_ns);
  }

  // False if the sample is the first of its kind.
  bool AddToSum(const Sample& sample) {
    if (sample.metric >= sums_.size()) sums_.resize(sample.metric + 1);
    const auto entry = sums_[sample.metric].Insert(PairKey(sample.stack, sample.thread));
    if (entry.second) {
      entry.first = static_cast<uint32_t>(profile_.samples.size());
      return false;
    }
    Sample& sum = profile_.samples[entry.first];
    if (sum.end != sample.end || sum.count == UINT32_MAX) return false;
    sum.weight += sample.weight;
    ++sum.count;
    return true;
  }

  uint32_t StackOf(uint32_t id) const { return id < kFirstStack ? id : stacks_.Get(id, kUnknownStack); }

  // A definition may have been in a damaged chunk. These make a stand-in, which a later definition fills in.
  std::optional<uint8_t> MetricOf(uint32_t id) {
    if (!metrics_.contains(id)) {
      Take(id == kCpuTimeMetric
               ? MetricRecord{id, "CPU Time", Unit::kNanoseconds, 1}
               : MetricRecord{id, "[Unknown metric " + std::to_string(id) + "]", Unit::kEvents});
    }
    const auto found = metrics_.find(id);
    return found != metrics_.end() ? std::optional(found->second) : std::nullopt;
  }

  uint32_t ProcessOf(uint32_t id) {
    const auto [entry, is_new] = processes_.try_emplace(id);
    if (is_new) entry->second = Append(profile_.processes, {id, 0, kUnknownName});
    return entry->second;
  }

  uint32_t ThreadOf(uint32_t id, uint32_t process) {
    const auto [entry, is_new] = threads_.try_emplace(id);
    if (!is_new) return entry->second;
    if (process == kUndefined) process = ProcessOf(kUndefined);
    return entry->second = Append(profile_.threads, {index_, process, {id, 0, 0, kUnknownName}});
  }

  ProfileBuilder& builder_;
  Profile& profile_;
  const Detail detail_;
  const uint32_t index_;
  StreamInfo& info_;
  bool may_sum_ = detail_ == Detail::kSums;
  std::vector<FlatMap<uint32_t>> sums_;  // By metric, then by stack and thread.
  bool has_start_ = false;
  uint32_t epoch_ = 0;
  uint64_t time_ns_ = 0;
  IdTable frames_;
  IdTable stacks_;
  IdTable labels_;
  std::vector<bool> is_damaged_ = {false, false,
                                   true};  // By the profile's stack: whether it hangs under kUnknownStack.
  std::unordered_map<uint32_t, uint8_t> metrics_;
  std::unordered_map<uint32_t, uint32_t> processes_;
  std::unordered_map<uint32_t, uint32_t> threads_;
  std::unordered_map<uint32_t, uint32_t> images_;
  std::map<uint8_t, TotalRecord> totals_;
  std::map<uint32_t, std::vector<ThreadNameRecord>> thread_names_;
  std::vector<GeneratedFunctionRecord> generated_;
};

}  // namespace

void LoadStream(const ByteSource& file, ProfileBuilder& builder, Detail detail) {
  StreamLoader(builder, detail).Load(file);
}

}  // namespace xprof
