// The Trace Event Format, as Perfetto and chrome://tracing read it.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/base/escape.h"
#include "host/diagnosis/diagnosis.h"
#include "host/query/device_tasks.h"
#include "host/report/report.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

std::string Microseconds(uint64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

struct Track {
  uint32_t pid;
  uint32_t tid;
  uint64_t end_ns = 0;
  std::vector<uint32_t> open;  // The functions of a thread's call stack.
};

class Trace {
 public:
  Trace(const Profile& profile, const Query& query, Output& out)
      : profile_(profile), query_(query), traced_(profile), out_(out) {}

  void Write() {
    out_.Write(R"({"displayTimeUnit": "ms", "traceEvents": [)");
    std::vector<std::pair<uint64_t, uint32_t>> order;
    order.reserve(profile_.samples.size());
    for (const Sample& sample : profile_.samples) order.emplace_back(profile_.TimeOf(sample), order.size());
    std::ranges::sort(order);
    for (const auto& [time_ns, index] : order) Add(profile_.samples[index], time_ns, index);
    for (auto& entry : tracks_) CloseFrames(entry.second, 0);
    out_.Write("\n], \"otherData\": {");
    for (size_t number = 0; const NoteRecord& finding : Diagnose(profile_)) {
      ++number;
      out_.Write(
          fmt::format(R"({}"finding {}": {})", number == 1 ? "" : ", ", number, JsonString(finding.text)));
    }
    out_.Write("}}\n");
  }

 private:
  void Event(const Track& track, char phase, const std::string& name, uint64_t time_ns,
             const std::string& rest) {
    out_.Write(fmt::format(R"({}{{"ph": "{}", "name": {}, "pid": {}, "tid": {}, "ts": {}, {}}})",
                           std::exchange(separator_, ",\n"), phase, JsonString(name), track.pid, track.tid,
                           Microseconds(time_ns), rest));
  }

  void Slice(const Track& track, const std::string& name, const std::string& category, uint64_t start_ns,
             uint64_t ns) {
    Event(track, 'X', name, start_ns,
          fmt::format(R"("dur": {}, "cat": {})", Microseconds(ns), JsonString(category)));
  }

  // The ids are our own, since several hosts may use the same ones.
  Track& TrackNamed(const std::string& process, const std::string& name) {
    const auto [group, is_new_process] = processes_.try_emplace(process, processes_.size() + 1);
    const auto [entry, is_new] = tracks_.try_emplace(
        {group->second, name}, Track{group->second, static_cast<uint32_t>(kFirstTrack + tracks_.size())});
    if (is_new_process)
      Event(entry->second, 'M', "process_name", 0, R"("args": {"name": )" + JsonString(process) + "}");
    if (is_new) Event(entry->second, 'M', "thread_name", 0, R"("args": {"name": )" + JsonString(name) + "}");
    return entry->second;
  }

  Track& ThreadTrack(uint32_t index, const std::string& aspect) {
    Track*& track = by_thread_[{index, aspect}];
    if (track != nullptr) return *track;
    const ThreadInfo& thread = profile_.threads[index];
    const ProcessRecord& process = profile_.processes[thread.process];
    const std::string rank =
        profile_.RankOf(thread) < 0 ? "" : fmt::format("rank {}: ", profile_.RankOf(thread));
    track = &TrackNamed(fmt::format("{}{} ({} on {})", rank, process.name, process.pid,
                                    profile_.streams[thread.stream].description.host),
                        fmt::format("{} ({}){}", thread.record.name, thread.record.tid, aspect));
    return *track;
  }

  void Add(const Sample& sample, uint64_t time_ns, uint32_t index) {
    const MetricInfo& metric = profile_.metrics[sample.metric];
    const std::string& leaf =
        profile_.functions[ChargedSite(profile_, query_, sample, false).function].symbol->name;
    if (sample.metric == traced_.device_time) {
      AddDeviceWork(sample, time_ns, index);
    } else if (&metric == profile_.CpuTime()) {
      AddToCallStack(sample, time_ns);
    } else if (metric.period != 0) {
      Event(ThreadTrack(sample.thread, " " + metric.name), 'i', leaf, time_ns,
            fmt::format(R"("cat": {}, "args": {{"weight": {}}})", JsonString(metric.name), sample.weight));
    } else if (metric.unit == Unit::kNanoseconds) {
      Slice(ThreadTrack(sample.thread, " " + metric.name), leaf, metric.name, time_ns, sample.weight);
    }
  }

  // Slices of one track must nest, so work that overlaps gets another lane.
  void AddDeviceWork(const Sample& sample, uint64_t time_ns, uint32_t index) {
    const std::string queue = QueueNameOf(profile_, sample);
    Track* track = &TrackNamed("Devices", queue);
    for (int lane = 2; track->end_ns > time_ns; ++lane)
      track = &TrackNamed("Devices", fmt::format("{} (lane {})", queue, lane));
    track->end_ns = time_ns + sample.weight;
    Slice(*track, profile_.LabelOf(sample.labels, kTaskLabel), kDeviceTimeName, time_ns, sample.weight);
    const std::string flow = fmt::format(R"("cat": "launch", "id": {}, "bp": "e")", index);
    Event(ThreadTrack(sample.thread, std::string(" ") + kHostApiTimeName), 's', "launch",
          time_ns - std::min(time_ns, profile_.delays_ns.At(index)), flow);
    Event(*track, 'f', "launch", time_ns, flow);
  }

  // A sample stands for the time before it. Neighbours join, and each keeps its exact length.
  void AddToCallStack(const Sample& sample, uint64_t time_ns) {
    Track& track = ThreadTrack(sample.thread, "");
    const uint64_t start_ns = time_ns - std::min(time_ns, sample.weight);
    if (start_ns > track.end_ns + sample.weight) {
      CloseFrames(track, 0);
      track.end_ns = start_ns;
    }
    functions_.clear();
    for (uint32_t stack = sample.stack; stack != kRootStack; stack = profile_.stacks[stack].parent) {
      const std::span<const Site> sites = VisibleSites(profile_, query_, profile_.stacks[stack].frame);
      for (auto site = sites.rbegin(); site != sites.rend(); ++site) functions_.push_back(site->function);
    }
    size_t shared = 0;
    for (; !functions_.empty() && shared < track.open.size() && track.open[shared] == functions_.back();
         functions_.pop_back())
      ++shared;
    CloseFrames(track, shared);
    for (; !functions_.empty(); functions_.pop_back()) {
      Event(track, 'B', profile_.functions[functions_.back()].symbol->name, track.end_ns,
            R"("cat": "CPU Time")");
      track.open.push_back(functions_.back());
    }
    track.end_ns += sample.weight;
  }

  void CloseFrames(Track& track, size_t kept) {
    for (; track.open.size() > kept; track.open.pop_back()) {
      Event(track, 'E', profile_.functions[track.open.back()].symbol->name, track.end_ns,
            R"("cat": "CPU Time")");
    }
  }

  static constexpr size_t kFirstTrack =
      1000000;  // Readers take a thread with its process's id for the main one.
  const Profile& profile_;
  const Query& query_;
  const TracedMetrics traced_;
  Output& out_;
  const char* separator_ = "\n";
  std::map<std::string, uint32_t> processes_;
  std::map<std::pair<uint32_t, std::string>, Track> tracks_;
  std::map<std::pair<uint32_t, std::string>, Track*> by_thread_;
  std::vector<uint32_t> functions_;  // Innermost first.
};

}  // namespace

void WriteChromeTrace(const Profile& profile, const ReportOptions& options, Output& out) {
  Trace(profile, options.query, out).Write();
}

}  // namespace xprof
