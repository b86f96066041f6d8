// A result in memory.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/model/code_info.h"
#include "host/model/loop_info.h"
#include "host/model/metric_info.h"
#include "host/model/stream_info.h"
#include "host/model/timeline.h"
#include "host/result/image_symbols.h"
#include "host/result/result_dir.h"
#include "target/base/tree_index.h"
#include "target/format/records.h"

namespace xprof {

// Everything in a profile refers to everything else by index. A stack's parent always has a lower index than
// the stack, so no walk needs recursion. One thread builds a profile; after that any number may read it.
struct Profile {
  Profile();
  // A copy would point into the original's symbols.
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  Profile(Profile&&) noexcept(false) = default;  // Moving a deque allocates.
  Profile& operator=(Profile&&) = default;
  ~Profile() = default;

  // The run.

  Manifest manifest;
  uint64_t size_bytes = 0;
  std::vector<StreamInfo> streams;
  std::vector<ProcessRecord> processes;
  std::vector<ThreadInfo> threads;

  bool IsComplete() const;
  bool HasData() const;
  bool IsUsable() const { return IsComplete() && HasData(); }
  bool IsImport() const { return manifest.analysis == "import"; }
  uint64_t ElapsedNs() const;
  // Without the time in which the first stream was paused.
  uint64_t UnpausedNs() const;
  // A host counts once, however many ranks ran on it.
  uint64_t CpuCountOfAllHosts() const;
  // When the first stream began, and the last ended. Zero if none knows the wall clock.
  uint64_t StartUnixNs() const;
  uint64_t EndUnixNs() const;
  uint64_t Losses(LossKind kind) const;
  uint64_t LostSampleCount() const;
  size_t ThreadCount() const;
  // Negative outside an MPI job.
  int64_t RankOf(const ThreadInfo& thread) const;
  std::set<int64_t> Ranks() const;
  // How many of the ranks that should have written a stream did not.
  size_t MissingStreamCount() const;
  // The first failure among the streams, or else the first exit. Null when no stream saw the app end.
  const ExitRecord* Exit() const;
  // The description of the first stream with each kind of CPU.
  std::vector<const StreamRecord*> DistinctCpus() const;

  // The metrics.

  std::vector<MetricInfo> metrics;
  std::vector<FormulaRecord> formulas;  // One of each name, which gives the columns.
  // Empty when all targets agree, so that `formulas` holds everywhere.
  std::vector<FormulaSet> formula_sets;

  std::optional<MetricIndex> FindMetric(MetricRole role) const;
  // The one that means the same as a metric of another stream or result.
  std::optional<MetricIndex> FindMetricLike(const MetricRecord& metric) const;
  // For the events that formulas name.
  std::optional<MetricIndex> FindMetricNamed(std::string_view name) const;
  // Null when the run did not measure it, like the next.
  const MetricInfo* MetricWith(MetricRole role) const;
  const MetricInfo* CpuTime() const { return MetricWith(MetricRole::kCpuTime); }
  // It has totals, and nothing to show by function.
  bool IsCountedOnly() const;
  uint64_t UnsampledCpuNs() const;
  // The part of that which was spent in a kernel that could not be sampled. The kernel splits user from
  // system time by its own coarse ticks, so this is an estimate.
  uint64_t UnsampledSystemNs() const;
  // CPU time that a card only accounted for. It has entries among the samples, and so is not in the above.
  uint64_t AccountedCpuNs() const;
  // The part of the unsampled CPU time that the sampler could not follow at all.
  uint64_t EscapedNs() const;

  // The timeline.

  std::deque<Sample> samples;
  std::deque<Slice> slices;  // In the order of their samples.
  std::deque<CounterReading> counters;
  std::vector<TrackInfo> tracks;
  std::vector<DeviceInfo> devices;
  std::vector<LabelSet> label_sets;

  const StreamInfo& StreamOf(const Sample& sample) const { return streams[threads[sample.thread].stream]; }
  // On the result's clock, like the times of slices below.
  uint64_t TimeOf(const Sample& sample) const { return StreamOf(sample).ToResultClock(sample.time_ns); }
  // False for a sample of a slice, and for a call count.
  bool IsSampled(const Sample& sample) const { return metrics[sample.metric].IsSampled(); }
  // How many samples are sampled in that sense.
  size_t SampledCount() const;
  // That, and the samples of all slices but the app's own tasks.
  uint64_t SampleCount() const;
  uint64_t IncompleteStackCount() const;
  // Empty when the set has no such label.
  const std::string& LabelOf(uint32_t labels, std::string_view key) const;

  const Sample& SampleOf(const Slice& slice) const { return samples[slice.sample]; }
  // Its samples are those from `slice.sample` up to this index.
  size_t EndOfSamples(const Slice& slice) const;
  // Null unless the sample with this index is the first of a slice.
  const Slice* SliceOfSample(size_t sample) const;
  uint64_t StartOf(const Slice& slice) const { return TimeOf(SampleOf(slice)); }
  uint64_t LengthOf(const Slice& slice) const { return SampleOf(slice).weight; }
  uint64_t BytesOf(const Slice& slice) const;
  // When the call began that caused the slice. Nothing if none did, or if a time filter has cut the call off.
  std::optional<uint64_t> CauseTimeOf(const Slice& slice) const;
  // From that call to the slice's start.
  uint64_t QueuedNs(const Slice& slice) const;
  // Names the device, the queue and the process.
  std::string QueueName(uint32_t track) const;

  // The code.

  std::vector<ImageInfo> images;
  std::vector<FrameInfo> frames;
  std::vector<StackNode> stacks;
  std::map<std::string, SourceRecord> kernel_sources;
  SymbolsByIdentity symbols;
  bool symbols_are_damaged = false;
  // BindSymbols() makes the next five.
  std::deque<FunctionSymbol> placeholders;
  std::vector<const SourceFile*> files;
  std::vector<FunctionInfo> functions;
  std::vector<Site> sites;
  // By stack: the frame whose source line is charged. See ExtendChargedFrames().
  std::vector<uint32_t> charged_frames;

  // The stack of `parent` plus `frame`, which is added unless `index` has seen it.
  uint32_t ChildStack(TreeIndex& index, uint32_t parent, uint32_t frame);
  // Finds the charged frame of each stack that has none yet. That is the stack's innermost frame, except
  // below an OpenCL kernel: the runtime's maths library has no lines, and the line that called it is the one
  // to change.
  void ExtendChargedFrames();
  // Gives each sample the stack that `shown_for` makes of its present one, which is asked once for each.
  void ShowStacksAs(const std::function<uint32_t(uint32_t stack)>& shown_for);
  // What the sample's stack was before that.
  uint32_t WholeStackOf(const Sample& sample) const {
    return sample.stack < whole_stacks.size() ? whole_stacks[sample.stack] : sample.stack;
  }
  // Adds a frame that no stream had, with these sites, and returns its index.
  uint32_t AddFrame(FrameInfo frame, const std::vector<Site>& frame_sites);
  std::span<const Site> SitesOf(const FrameInfo& frame) const {
    return std::span(sites).subspan(frame.first_site, frame.site_count);
  }
  // Those that a frame at this location would have.
  std::vector<Site> SitesOf(uint32_t image, const CodeLocation& location) const;
  // The function that holds a stack's innermost frame, whatever was inlined there.
  uint32_t RealFunctionOf(uint32_t stack) const {
    return SitesOf(frames[stacks[stack].frame]).front().function;
  }
  const Site& InnermostSite(const FrameInfo& frame) const;
  const Site& InnermostSite(const Sample& sample) const;
  std::string ModuleName(const FunctionInfo& function) const;
  // By any of the names that a user may give.
  std::set<uint32_t> FunctionsNamed(const std::string& name) const;
  std::vector<std::string> FunctionNames() const;
  // By image: the sorted ELF addresses at which the program was interrupted, and where instructions so start.
  std::map<uint32_t, std::vector<uint64_t>> SampledAddresses() const;

  // What a selection leaves behind.

  TimeRange time_range;
  bool is_filtered = false;  // It then lacks samples, so its CPU time says nothing about its elapsed time.
  std::vector<uint32_t> whole_stacks;  // By stack. Empty unless it hides frames or adds loops.
  // Both are empty unless it asked for loops.
  std::vector<LoopInfo> loops;
  std::vector<uint32_t> loop_of_stack;  // The innermost.
  // The diagnosis of the whole result, which the selected samples alone would not give.
  std::optional<std::vector<NoteRecord>> findings;
};

}  // namespace xprof
