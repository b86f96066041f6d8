#include "host/model/profile_merge.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// Moves one part into the whole. Each of its lists is by the part's index, and gives the index in the whole.
class PartMerger {
 public:
  PartMerger(Profile part, ProfileBuilder& builder)
      : part_(std::move(part)),
        builder_(builder),
        whole_(builder.profile()),
        first_stream_(NextIndex(whole_.streams)),
        first_process_(NextIndex(whole_.processes)),
        first_thread_(NextIndex(whole_.threads)) {}

  void Merge() {
    MergeCode();
    MergeMetrics();
    MergeTracks();
    MergeLabels();
    MoveSamplesAndSlices();
    MoveCounters();
    MoveStreams();
  }

 private:
  // Every profile starts with the same few images, frames and stacks.
  void MergeCode() {
    std::vector<uint32_t> images = {kNoImage};
    for (size_t index = images.size(); index < part_.images.size(); ++index) {
      images.push_back(builder_.AddImage(std::move(part_.images[index])));
    }

    std::vector<uint32_t> frames = {kSkippedFrame, kUnknownFrame};
    for (size_t index = frames.size(); index < part_.frames.size(); ++index) {
      const FrameInfo& frame = part_.frames[index];
      frames.push_back(builder_.AddFrame(images[frame.image], frame.offset));
    }

    stacks_ = {kRootStack, kSkippedStack, kUnknownStack};
    for (size_t index = stacks_.size(); index < part_.stacks.size(); ++index) {
      const StackNode& stack = part_.stacks[index];
      stacks_.push_back(builder_.AddStack(stacks_[stack.parent], frames[stack.frame]));
    }

    for (auto& [name, source] : part_.kernel_sources) whole_.kernel_sources[name] = std::move(source);
  }

  void MergeMetrics() {
    for (const FormulaRecord& formula : part_.formulas) builder_.AddFormula(formula);

    for (const MetricInfo& metric : part_.metrics) {
      const std::optional<MetricIndex> index = builder_.AddMetric(metric);
      metrics_.push_back(index);
      if (!index) continue;

      MetricInfo& sum = whole_.metrics[*index];
      sum.counted += metric.counted;
      sum.sampled += metric.sampled;
      sum.sample_count += metric.sample_count;
      sum.enabled_ns += metric.enabled_ns;
      sum.running_ns += metric.running_ns;
      sum.had_samples |= metric.had_samples;
    }
  }

  // A device's track comes before those of its queues.
  void MergeTracks() {
    devices_.resize(part_.devices.size());
    for (const TrackInfo& track : part_.tracks) tracks_.push_back(MergeTrack(track));
  }

  uint32_t MergeTrack(const TrackInfo& track) {
    if (track.kind == TrackKind::kThread) return builder_.AddThreadTrack(first_thread_ + track.thread);
    if (track.kind == TrackKind::kQueue) {
      return builder_.AddQueueTrack(devices_[track.device], track.queue, track.pid);
    }
    const DeviceInfo& device = part_.devices[track.device];
    const uint32_t merged = builder_.AddDevice(device.host, device.runtime_name, device.identity);
    devices_[track.device] = merged;
    return whole_.devices[merged].track;
  }

  void MergeLabels() {
    labels_ = {kNoLabels};
    for (size_t index = labels_.size(); index < part_.label_sets.size(); ++index) {
      LabelSet& set = part_.label_sets[index];
      if (set.device != kNoDevice) set.device = devices_[set.device];
      labels_.push_back(builder_.AddLabels(set));
    }
  }

  // The part shrinks as the whole grows, so that the samples are never in memory twice.
  void MoveSamplesAndSlices() {
    for (size_t index = 0; !part_.samples.empty(); ++index) {
      const Sample sample = part_.samples.front();
      part_.samples.pop_front();
      const bool was_added = AddSample(sample);

      const bool starts_slice = !part_.slices.empty() && part_.slices.front().sample == index;
      if (!starts_slice) continue;
      Slice slice = part_.slices.front();
      part_.slices.pop_front();
      if (!was_added) continue;
      slice.sample = NextIndex(whole_.samples) - 1;
      slice.track = tracks_[slice.track];
      whole_.slices.push_back(slice);
    }
  }

  // False when the whole has no room for the sample's metric.
  bool AddSample(Sample sample) {
    const std::optional<MetricIndex> metric = metrics_[sample.metric];
    if (!metric) {
      ++part_.streams[part_.threads[sample.thread].stream].malformed_records;
      return false;
    }
    sample.metric = *metric;
    sample.stack = stacks_[sample.stack];
    sample.labels = labels_[sample.labels];
    sample.thread += first_thread_;
    whole_.samples.push_back(sample);
    return true;
  }

  void MoveCounters() {
    for (CounterReading reading : part_.counters) {
      const std::optional<MetricIndex> metric = metrics_[reading.metric];
      if (!metric) {
        ++part_.streams[reading.stream].malformed_records;
        continue;
      }
      reading.metric = *metric;
      reading.track = tracks_[reading.track];
      reading.stream += first_stream_;
      whole_.counters.push_back(reading);
    }
  }

  void RenumberTotals(StreamInfo& stream) const {
    for (const auto& [metric, total] : std::exchange(stream.totals, {})) {
      if (const std::optional<MetricIndex> in_whole = metrics_[metric]) stream.totals[*in_whole] = total;
    }
  }

  void MoveStreams() {
    for (StreamInfo& stream : part_.streams) RenumberTotals(stream);
    for (ThreadInfo& thread : part_.threads) {
      thread.stream += first_stream_;
      thread.process += first_process_;
    }
    std::ranges::move(part_.threads, std::back_inserter(whole_.threads));
    std::ranges::move(part_.processes, std::back_inserter(whole_.processes));
    std::ranges::move(part_.streams, std::back_inserter(whole_.streams));
  }

  Profile part_;
  ProfileBuilder& builder_;
  Profile& whole_;
  const uint32_t first_stream_;
  const uint32_t first_process_;
  const uint32_t first_thread_;
  std::vector<uint32_t> stacks_;
  std::vector<std::optional<MetricIndex>> metrics_;
  std::vector<uint32_t> devices_;
  std::vector<uint32_t> tracks_;
  std::vector<uint32_t> labels_;
};

}  // namespace

void MergeProfile(Profile part, ProfileBuilder& builder) { PartMerger(std::move(part), builder).Merge(); }

}  // namespace xprof
