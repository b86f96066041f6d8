// A profile that a test writes out by hand, stack by stack, with no stream and no binary behind it.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/format/labels.h"

namespace xprof {

// It starts as a complete run of one second on one thread, with CPU time as its metric and no findings. Each
// sample that is added belongs to the present `thread` and `metric`, at `time_ns`.
class MadeProfile {
 public:
  MadeProfile() {
    AddStream("node");
    profile.processes.push_back({.pid = 10, .name = "app"});
    AddThread("app", 10);
    AddMetric(MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, kMillisecond));
    profile.findings.emplace();

    profile.files = {&no_file_, &source};
    profile.placeholders.push_back({.name = kUnknownName});
    profile.functions.push_back({.symbol = &profile.placeholders.back(), .is_placeholder = true});
    for (uint32_t frame = 0; frame < profile.frames.size(); ++frame) AddSite(frame, {});
    for (const StackNode& stack : profile.stacks) profile.charged_frames.push_back(stack.frame);
  }
  MadeProfile(const MadeProfile&) = delete;
  MadeProfile& operator=(const MadeProfile&) = delete;
  ~MadeProfile() = default;

  StreamInfo& AddStream(const std::string& host) {
    profile.streams.push_back({.description = {.host = host,
                                               .architecture = "x86_64",
                                               .cpu_count = 4,
                                               .driver = kPerfEventDriverName},
                               .end = {.time_ns = kSecond},
                               .exit = ExitRecord(),
                               .has_metrics = true,
                               .has_end = true});
    return profile.streams.back();
  }

  // These two also make the new one the present one.
  void AddThread(const std::string& name, uint32_t tid) {
    thread = static_cast<uint32_t>(profile.threads.size());
    profile.threads.push_back({.record = {.tid = tid, .name = name}});
  }
  MetricInfo& AddMetric(const MetricRecord& record) {
    metric = static_cast<MetricIndex>(profile.metrics.size());
    profile.metrics.push_back({record});
    return profile.metrics.back();
  }

  // The frames are joined by spaces, outermost first. Each is FUNCTION for the app's code, FUNCTION:LINE for
  // a line of `source`, or FUNCTION@LIBRARY for a library of the system.
  Sample& Add(const std::string& frames, uint64_t weight) {
    MetricInfo& totals = profile.metrics[metric];
    totals.sampled += weight;
    totals.counted += weight;
    ++totals.sample_count;
    totals.had_samples = true;
    profile.samples.push_back(
        {.time_ns = time_ns, .weight = weight, .stack = StackOf(frames), .thread = thread, .metric = metric});
    return profile.samples.back();
  }

  // Declares the metrics of traced devices, and returns the track of a queue on a new device.
  uint32_t AddQueue(const std::string& device_name) {
    if (!profile.FindMetric(MetricRole::kDeviceTime)) {
      AddMetric(MakeMetric(MetricRole::kHostApiTime, 1));
      AddMetric(MakeMetric(MetricRole::kDeviceTime, 2));
    }
    const auto device = static_cast<uint32_t>(profile.devices.size());
    profile.devices.push_back({.runtime_name = device_name, .name = device_name});
    profile.tracks.push_back({.kind = TrackKind::kQueue, .device = device, .queue = "1", .pid = 10});
    return static_cast<uint32_t>(profile.tracks.size() - 1);
  }

  // It starts at `time_ns`, a microsecond after the call that asked for it.
  void AddLaunch(const std::string& kernel, uint32_t queue, uint64_t length_ns) {
    profile.label_sets.push_back({.labels = {{label::kComputingTask, kernel},
                                             {label::kPurpose, purpose::kCompute},
                                             {label::kGlobalSize, "64"}},
                                  .device = profile.tracks[queue].device});
    profile.slices.push_back({.sample = static_cast<uint32_t>(profile.samples.size()),
                              .track = queue,
                              .cause_time_ns = time_ns - kMicrosecond});
    metric = profile.FindMetric(MetricRole::kDeviceTime).value();
    Add("main " + kernel, length_ns).labels = static_cast<uint32_t>(profile.label_sets.size() - 1);
  }

  // What a report writes of it, under `options`.
  std::string Report(void (*write)(const Profile&, const ReportOptions&, Output&)) const {
    Output out;
    write(profile, options, out);
    return out.gathered();
  }
  std::string Compare(void (*compare)(const Profile&, const Profile&, const ReportOptions&, Output&),
                      const MadeProfile& second) const {
    Output out;
    compare(profile, second.profile, options, out);
    return out.gathered();
  }

  Profile profile;
  SourceFile source{.path = "/src/app.c"};
  ReportOptions options{.style = {.format = Format::kCsv, .delimiter = ","}};
  uint32_t thread = 0;
  MetricIndex metric = 0;
  uint64_t time_ns = kMillisecond;

 private:
  void AddSite(uint32_t frame, Site site) {
    site.frame = frame;
    profile.frames[frame].first_site = static_cast<uint32_t>(profile.sites.size());
    profile.frames[frame].site_count = 1;
    profile.sites.push_back(site);
  }

  uint32_t ImageOf(const std::string& path) {
    const auto [entry, is_new] = images_.try_emplace(path, profile.images.size());
    if (is_new) profile.images.push_back({.record = {.path = path}});
    return entry->second;
  }

  uint32_t FunctionOf(const std::string& text) {
    const auto [entry, is_new] = functions_.try_emplace(text, profile.functions.size());
    if (!is_new) return entry->second;
    const std::vector<std::string> parts = Split(text, '@');
    profile.placeholders.push_back({.name = parts[0], .full_name = parts[0], .linkage_name = parts[0]});
    const uint32_t image = ImageOf(parts.size() > 1 ? "/usr/lib/" + parts[1] : "/app");
    profile.functions.push_back({.symbol = &profile.placeholders.back(), .image = image});
    return entry->second;
  }

  uint32_t FrameOf(const std::string& text) {
    const auto [entry, is_new] = frames_.try_emplace(text, profile.frames.size());
    if (!is_new) return entry->second;
    const std::vector<std::string> parts = Split(text, ':');
    Site site{.function = FunctionOf(parts[0])};
    if (parts.size() > 1) {
      site.file = 1;
      site.line = static_cast<uint32_t>(std::stoul(parts[1]));
    }
    profile.frames.push_back({.image = profile.functions[site.function].image, .address = entry->second});
    AddSite(entry->second, site);
    return entry->second;
  }

  uint32_t StackOf(const std::string& frames) {
    uint32_t stack = kRootStack;
    for (const std::string& text : Split(frames, ' ')) {
      const uint32_t frame = FrameOf(text);
      stack = profile.ChildStack(stacks_, stack, frame);
      if (stack == profile.charged_frames.size()) profile.charged_frames.push_back(frame);
    }
    return stack;
  }

  SourceFile no_file_;
  std::map<std::string, uint32_t> images_;
  std::map<std::string, uint32_t> functions_;
  std::map<std::string, uint32_t> frames_;
  TreeIndex stacks_;
};

}  // namespace xprof
