#include "host/load/device_idle.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "host/model/arithmetic.h"
#include "host/model/device_activity.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// A sample, or the slice of an API call, with its time on the result's clock.
struct TimedSample {
  uint64_t time_ns = 0;
  const Sample* sample = nullptr;
};
using TimedSamples = std::vector<TimedSample>;

std::span<const TimedSample> SamplesIn(const TimedSamples& samples, const TimeRange& range) {
  return {std::ranges::lower_bound(samples, range.from_ns, {}, &TimedSample::time_ns),
          std::ranges::lower_bound(samples, range.until_ns, {}, &TimedSample::time_ns)};
}

// Some stretches of idle time that are put down to one thread, outside its API calls.
using IdleStretches = std::vector<TimeRange>;

class IdleCharger {
 public:
  IdleCharger(ProfileBuilder& builder, MetricIndex metric) : profile_(builder.profile()), metric_(metric) {
    const ImageRecord image{.kind = ImageKind::kNamed, .path = kUnknownName, .function = kHostNotRunningName};
    not_running_stack_ =
        builder.AddStack(kRootStack, builder.AddFrame(builder.AddImage({.record = image}), 0));
    IndexSamples();
  }

  void Charge(const DeviceActivity& activity) {
    // A gap that is much shorter than the sampling interval seldom has a sample. All of a thread's such gaps
    // together have as many as their length deserves.
    std::map<uint32_t, IdleStretches> short_gaps_by_thread;
    auto next_command = activity.commands.begin();
    for (const TimeRange& gap : activity.idle.ranges()) {
      while (next_command + 1 != activity.commands.end() && profile_.StartOf(**next_command) < gap.until_ns) {
        ++next_command;
      }
      const uint32_t thread = profile_.SampleOf(**next_command).thread;

      if (gap.until_ns - gap.from_ns < long_gap_ns_) {
        ChargeCalls(gap, thread, short_gaps_by_thread[thread]);
        continue;
      }
      IdleStretches rest;
      ChargeCalls(gap, thread, rest);
      ChargeSamples(rest, thread);
    }
    for (const auto& [thread, stretches] : short_gaps_by_thread) ChargeSamples(stretches, thread);
  }

  // Until now they were kept apart, since the indexes point into the profile's samples.
  void MoveSamplesIntoProfile() {
    MetricInfo& metric = profile_.metrics[metric_];
    for (const Sample& sample : idle_samples_) {
      metric.sampled += sample.weight;
      profile_.streams[profile_.threads[sample.thread].stream].totals[metric_].sampled += sample.weight;
      profile_.samples.push_back(sample);
    }
    metric.had_samples = !idle_samples_.empty();
  }

 private:
  // The resolution of idle time under a time filter.
  static constexpr uint64_t kStepNs = kMillisecond;

  void IndexSamples() {
    constexpr uint64_t kIntervalsInLongGap = 20;
    for (const Sample& sample : profile_.samples) {
      const MetricRole role = profile_.metrics[sample.metric].role;
      const TimedSample timed{.time_ns = profile_.TimeOf(sample), .sample = &sample};
      if (role == MetricRole::kHostApiTime) calls_by_thread_[sample.thread].push_back(timed);
      if (role == MetricRole::kCpuTime)
        cpu_samples_by_stream_[profile_.threads[sample.thread].stream].push_back(timed);
    }
    for (auto* index : {&calls_by_thread_, &cpu_samples_by_stream_}) {
      for (auto& [key, samples] : *index) std::ranges::stable_sort(samples, {}, &TimedSample::time_ns);
    }

    const MetricInfo* cpu_time = profile_.CpuTime();
    long_gap_ns_ = kIntervalsInLongGap * std::max(kStepNs, cpu_time != nullptr ? cpu_time->period : 0);
  }

  // Adds the parts of the gap that no call covers to `rest`.
  void ChargeCalls(TimeRange gap, uint32_t thread, IdleStretches& rest) {
    const TimedSamples& calls = calls_by_thread_[thread];
    auto call = std::ranges::upper_bound(calls, gap.from_ns, {}, &TimedSample::time_ns);
    if (call != calls.begin()) --call;  // It may have begun before the gap.

    for (; call != calls.end() && call->time_ns < gap.until_ns; ++call) {
      const uint64_t from_ns = std::max(call->time_ns, gap.from_ns);
      const uint64_t until_ns = std::min(SaturatingAdd(call->time_ns, call->sample->weight), gap.until_ns);
      if (from_ns >= until_ns) continue;
      if (from_ns > gap.from_ns) rest.push_back({gap.from_ns, from_ns});
      Spread(*call->sample, {from_ns, until_ns}, until_ns - from_ns);
      gap.from_ns = until_ns;
    }
    if (gap.from_ns < gap.until_ns) rest.push_back(gap);
  }

  void ChargeSamples(const IdleStretches& stretches, uint32_t thread) {
    TimedSamples own;
    TimedSamples of_others;
    uint64_t length_ns = 0;
    for (const TimeRange& stretch : stretches) {
      length_ns += stretch.until_ns - stretch.from_ns;
      for (const TimedSample& timed :
           SamplesIn(cpu_samples_by_stream_[profile_.threads[thread].stream], stretch)) {
        (timed.sample->thread == thread ? own : of_others).push_back(timed);
      }
    }

    uint64_t open_ns = length_ns - ChargeUpTo(own, length_ns);
    open_ns -= ChargeUpTo(of_others, open_ns);

    const Sample not_running{.stack = not_running_stack_, .thread = thread, .end = StackEnd::kNotCollected};
    for (const TimeRange& stretch : stretches) {
      const uint64_t stretch_ns = stretch.until_ns - stretch.from_ns;
      Spread(not_running, stretch, TakeShare(stretch_ns, length_ns, open_ns));
    }
  }

  // Each sample gets its own weight, or less if they have more than `most_ns` together. Returns the sum.
  uint64_t ChargeUpTo(const TimedSamples& samples, uint64_t most_ns) {
    uint64_t weight_ns = 0;
    for (const TimedSample& timed : samples) weight_ns = SaturatingAdd(weight_ns, timed.sample->weight);

    const uint64_t charged_ns = std::min(weight_ns, most_ns);
    uint64_t left_ns = charged_ns;
    for (const TimedSample& timed : samples) {
      Add(*timed.sample, timed.time_ns, TakeShare(timed.sample->weight, weight_ns, left_ns));
    }
    return charged_ns;
  }

  // Takes `part` out of `whole`, and the same share out of `amount`. So the shares add up exactly.
  static uint64_t TakeShare(uint64_t part, uint64_t& whole, uint64_t& amount) {
    uint64_t share = amount;
    if (part < whole) share = static_cast<uint64_t>(static_cast<long double>(amount) * part / whole);
    whole = SaturatingSubtract(whole, part);
    amount -= share;
    return share;
  }

  // Lays the weight evenly over the range, so that a time filter gets its part.
  void Spread(const Sample& model, const TimeRange& range, uint64_t weight_ns) {
    constexpr uint64_t kMostSteps = 1000;
    uint64_t left_ns = range.until_ns - range.from_ns;
    const uint64_t step_ns = std::max(kStepNs, left_ns / kMostSteps);
    while (left_ns > 0) {
      const uint64_t time_ns = range.until_ns - left_ns;
      Add(model, time_ns, TakeShare(step_ns, left_ns, weight_ns));
    }
  }

  // There may be a gap for each of millions of launches, so close ones with one stack share a sample.
  void Add(const Sample& model, uint64_t time_ns, uint64_t weight_ns) {
    if (weight_ns == 0) return;
    const auto [latest, is_first] = latest_by_stack_and_thread_.try_emplace({model.stack, model.thread});
    auto& [index, step] = latest->second;
    if (!is_first && step == time_ns / kStepNs) {
      idle_samples_[index].weight += weight_ns;
      return;
    }

    index = idle_samples_.size();
    step = time_ns / kStepNs;
    idle_samples_.push_back({.time_ns = profile_.StreamOf(model).FromResultClock(time_ns),
                             .weight = weight_ns,
                             .stack = model.stack,
                             .thread = model.thread,
                             .cpu = model.cpu,
                             .metric = metric_,
                             .end = model.end,
                             .count = 0});
  }

  Profile& profile_;
  const MetricIndex metric_;
  uint32_t not_running_stack_ = 0;
  uint64_t long_gap_ns_ = 0;
  std::map<uint32_t, TimedSamples> calls_by_thread_;
  std::map<uint32_t, TimedSamples> cpu_samples_by_stream_;
  std::vector<Sample> idle_samples_;
  // The index of an idle sample, and the step of time that it is in.
  std::map<std::pair<uint32_t, uint32_t>, std::pair<size_t, uint64_t>> latest_by_stack_and_thread_;
};

}  // namespace

void ChargeDeviceIdleTime(ProfileBuilder& builder) {
  std::vector<DeviceActivity> activities = DeviceActivities(builder.profile());
  std::erase_if(activities,
                [](const DeviceActivity& each) { return !each.is_known || each.commands.empty(); });
  if (activities.empty()) return;
  const std::optional<MetricIndex> metric =
      builder.AddMetric(MakeMetric(MetricRole::kDeviceIdleTime, /*id=*/0));
  if (!metric) return;

  IdleCharger charger(builder, *metric);
  for (const DeviceActivity& activity : activities) charger.Charge(activity);
  charger.MoveSamplesIntoProfile();
}

}  // namespace xprof
