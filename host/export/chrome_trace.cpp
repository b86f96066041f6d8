#include "host/export/chrome_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/diagnosis/diagnosis.h"
#include "host/export/trace_events.h"
#include "host/query/query.h"
#include "host/report/gpu_counters.h"
#include "target/format/labels.h"

namespace xprof {
namespace {

// Each thread has a track with its call stack over time, and one for each other metric. Each queue of a
// device has one too.
class ChromeTrace {
 public:
  ChromeTrace(const Profile& profile, const Query& query, Output& out)
      : profile_(profile), query_(query), out_(out), events_(out) {}

  void Write() {
    for (const auto& [time_ns, index] : SamplesByTime()) {
      if (!out_.HasReader()) return;
      AddSample(index, time_ns);
    }
    for (auto& [key, track] : tracks_) CloseFrames(track, /*kept_count=*/0);
    for (const CounterColumn& counter : GpuCounterColumns(profile_)) AddCounter(counter);

    std::vector<std::string> findings;
    for (const NoteRecord& finding : Diagnose(profile_)) findings.push_back(finding.text);
    events_.Finish(findings);
  }

 private:
  struct Track {
    TraceTrackId id;
    uint64_t end_ns = 0;                   // Of its last slice.
    std::vector<uint32_t> open_functions;  // On the track of a call stack; outermost first.
  };

  // Stands for no metric: the track is that of the call stack.
  static constexpr size_t kCallStack = SIZE_MAX;
  static constexpr const char* kProcessOfDevices = "Devices";

  std::vector<std::pair<uint64_t, uint32_t>> SamplesByTime() const {
    std::vector<std::pair<uint64_t, uint32_t>> times_and_indexes;
    times_and_indexes.reserve(profile_.samples.size());
    for (const Sample& sample : profile_.samples) {
      times_and_indexes.emplace_back(profile_.TimeOf(sample), times_and_indexes.size());
    }
    std::ranges::sort(times_and_indexes);
    return times_and_indexes;
  }

  Track& TrackNamed(const std::string& process, const std::string& name) {
    const size_t process_number = processes_.try_emplace(process, processes_.size()).first->second;
    const auto [entry, is_new] = tracks_.try_emplace({process_number, name});
    if (is_new) entry->second.id = events_.AddTrack(process, name);
    return entry->second;
  }

  std::string ProcessName(const ThreadInfo& thread) const {
    const ProcessRecord& process = profile_.processes[thread.process];
    const std::string& host = profile_.streams[thread.stream].description.host;
    const std::string name = fmt::format("{} ({} on {})", process.name, process.pid, host);
    const int64_t rank = profile_.RankOf(thread);
    return rank < 0 ? name : fmt::format("rank {}: {}", rank, name);
  }

  Track& ThreadTrack(uint32_t thread_index, size_t metric) {
    Track*& track = track_of_thread_and_metric_[{thread_index, metric}];
    if (track != nullptr) return *track;

    const ThreadInfo& thread = profile_.threads[thread_index];
    std::string name = fmt::format("{} ({})", thread.record.name, thread.record.tid);
    if (metric != kCallStack) name += " " + profile_.metrics[metric].name;
    track = &TrackNamed(ProcessName(thread), name);
    return *track;
  }

  // The slices of one track must nest, so work that overlaps the last on its queue gets another lane.
  Track& FreeLaneOf(uint32_t queue, uint64_t time_ns) {
    const std::string name = profile_.QueueName(queue);
    Track* track = &TrackNamed(kProcessOfDevices, name);
    for (int lane = 2; track->end_ns > time_ns; ++lane) {
      track = &TrackNamed(kProcessOfDevices, fmt::format("{} (lane {})", name, lane));
    }
    return *track;
  }

  const std::string& FunctionName(uint32_t function) const {
    return profile_.functions[function].symbol->name;
  }

  void AddSample(uint32_t index, uint64_t time_ns) {
    const Sample& sample = profile_.samples[index];
    const MetricInfo& metric = profile_.metrics[sample.metric];
    const std::string& leaf =
        FunctionName(ChargedSite(profile_, query_, sample, /*is_by_line=*/false).function);
    if (metric.role == MetricRole::kDeviceTime) {
      if (const Slice* slice = profile_.SliceOfSample(index)) AddDeviceWork(*slice);
    } else if (metric.role == MetricRole::kCpuTime) {
      AddToCallStack(sample, time_ns);
    } else if (metric.role == MetricRole::kDeviceIdleTime) {
      return;  // The gaps on the device's tracks show it.
    } else if (metric.HasInstructions()) {
      events_.Instant(ThreadTrack(sample.thread, sample.metric).id, leaf, metric.name, time_ns,
                      sample.weight);
    } else if (metric.unit == Unit::kNanoseconds) {
      events_.Slice(ThreadTrack(sample.thread, sample.metric).id, leaf, metric.name, time_ns, sample.weight);
    }
  }

  void AddCounter(const CounterColumn& counter) {
    for (const CounterReading& reading : profile_.counters) {
      const uint32_t device = profile_.tracks[reading.track].device;
      const uint64_t time_ns = profile_.streams[reading.stream].ToResultClock(reading.time_ns);
      if (reading.metric != counter.metric || device == kNoDevice || !profile_.time_range.Contains(time_ns))
        continue;

      const std::string& name = profile_.devices[device].name;
      events_.Counter(TrackNamed(kProcessOfDevices, name).id, name + " " + counter.title, time_ns,
                      counter.CellOf(static_cast<double>(reading.value)).real);
    }
  }

  void AddDeviceWork(const Slice& slice) {
    const Sample& sample = profile_.SampleOf(slice);
    const uint64_t start_ns = profile_.StartOf(slice);
    const uint64_t length_ns = profile_.LengthOf(slice);
    Track& lane = FreeLaneOf(slice.track, start_ns);
    lane.end_ns = start_ns + length_ns;
    const std::string& name = profile_.LabelOf(sample.labels, label::kComputingTask);
    events_.Slice(lane.id, name, profile_.metrics[sample.metric].name, start_ns, length_ns);

    const std::optional<uint64_t> call_ns = profile_.CauseTimeOf(slice);
    if (!call_ns || !host_api_time_) return;
    const Track& calls = ThreadTrack(sample.thread, *host_api_time_);
    events_.LaunchArrow(/*id=*/slice.sample, calls.id, *call_ns, lane.id, start_ns);
  }

  // A sample stands for the time before it. Samples that are less than their own length apart are joined, and
  // each keeps its exact length.
  void AddToCallStack(const Sample& sample, uint64_t time_ns) {
    Track& track = ThreadTrack(sample.thread, kCallStack);
    const uint64_t start_ns = time_ns - std::min(time_ns, sample.weight);
    if (start_ns > track.end_ns + sample.weight) {
      CloseFrames(track, /*kept_count=*/0);
      track.end_ns = start_ns;
    }

    ListFunctionsOf(sample.stack);
    const auto first_new = std::ranges::mismatch(functions_, track.open_functions).in1;
    CloseFrames(track, static_cast<size_t>(first_new - functions_.begin()));
    for (auto function = first_new; function != functions_.end(); ++function) {
      events_.BeginSlice(track.id, FunctionName(*function), cpu_time_title_, track.end_ns);
      track.open_functions.push_back(*function);
    }
    track.end_ns += sample.weight;
  }

  void ListFunctionsOf(uint32_t innermost) {
    functions_.clear();
    for (uint32_t stack = innermost; stack != kRootStack; stack = profile_.stacks[stack].parent) {
      const std::span<const Site> sites = VisibleSites(profile_, query_, profile_.stacks[stack].frame);
      for (auto site = sites.rbegin(); site != sites.rend(); ++site) functions_.push_back(site->function);
    }
    std::ranges::reverse(functions_);
  }

  void CloseFrames(Track& track, size_t kept_count) {
    while (track.open_functions.size() > kept_count) {
      events_.EndSlice(track.id, FunctionName(track.open_functions.back()), cpu_time_title_, track.end_ns);
      track.open_functions.pop_back();
    }
  }

  const Profile& profile_;
  const Query& query_;
  const Output& out_;
  const std::optional<MetricIndex> host_api_time_ = profile_.FindMetric(MetricRole::kHostApiTime);
  const std::string cpu_time_title_ = TitleOf(MetricRole::kCpuTime);
  TraceEventWriter events_;
  std::map<std::string, size_t> processes_;  // Numbered as they appear.
  std::map<std::pair<size_t, std::string>, Track> tracks_;
  std::map<std::pair<uint32_t, size_t>, Track*> track_of_thread_and_metric_;
  std::vector<uint32_t> functions_;  // Of the present sample, outermost first.
};

}  // namespace

void WriteChromeTrace(const Profile& profile, const ReportOptions& options, Output& out) {
  ChromeTrace(profile, options.query, out).Write();
}

}  // namespace xprof
