// Rules on the time in which cores did nothing for the program.
#include <fmt/format.h>

#include "host/advice/rules/places.h"
#include "host/advice/rules/rules.h"
#include "host/model/arithmetic.h"
#include "host/model/sides.h"

namespace xprof {
namespace {

// A host is meant to wait while its device or card works, and their summaries say when that is a loss. An
// imported recording may be of anything, for any time.
bool MayIdleOnPurpose(const Profile& profile) {
  return !profile.devices.empty() || !SidesOf(profile).empty() || profile.IsImport();
}

// Adds the place of the longest waits, if the run has recorded them.
Finding WithWaits(const TimeUse& use, Finding finding) {
  const std::optional<MetricIndex> wait_time = use.profile.FindMetric(MetricRole::kWaitTime);
  if (!wait_time) {
    finding.where = kUnknownName;
    finding.next_step =
        "'xprof -collect threading' shows where the threads wait, or that others had the cores.";
    return finding;
  }

  SourcePlaces places(use);
  for (const Sample& sample : use.profile.samples) {
    if (sample.metric == *wait_time) places.Add(use.profile.WholeStackOf(sample), sample.weight);
  }
  finding.where = places.DescribeHeaviest();
  finding.next_step = fmt::format(
      "'xprof -report top-down -metric \"{}\"' shows every wait. Shorten them, or work meanwhile.",
      TitleOf(MetricRole::kWaitTime));
  return finding;
}

// The threads of one stream that each did a fair part of its work.
struct Workers {
  uint64_t count = 0;
  uint64_t alive_ns = 0;
};

std::vector<Workers> WorkersOfStreams(const Profile& profile) {
  // A helper that only wakes now and then is not meant to keep a core busy.
  constexpr uint64_t kLeastPartOfBusiest = 5;
  const std::optional<MetricIndex> cpu_time = profile.FindMetric(MetricRole::kCpuTime);
  std::vector<uint64_t> busy_ns(profile.threads.size());
  std::vector<uint64_t> busiest_ns(profile.streams.size());
  for (const Sample& sample : profile.samples) {
    if (sample.metric != cpu_time) continue;
    busy_ns[sample.thread] += sample.weight;
    uint64_t& most_ns = busiest_ns[profile.threads[sample.thread].stream];
    most_ns = std::max(most_ns, busy_ns[sample.thread]);
  }

  std::vector<Workers> workers(profile.streams.size());
  for (size_t index = 0; index < profile.threads.size(); ++index) {
    const ThreadInfo& thread = profile.threads[index];
    if (busy_ns[index] == 0 || busy_ns[index] < busiest_ns[thread.stream] / kLeastPartOfBusiest) continue;
    const StreamInfo& stream = profile.streams[thread.stream];
    const uint64_t end_ns = thread.record.end_ns != 0 ? thread.record.end_ns : stream.end.time_ns;
    Workers& own = workers[thread.stream];
    ++own.count;
    own.alive_ns += SaturatingSubtract(end_ns, std::max(thread.record.start_ns, stream.start.time_ns));
  }
  return workers;
}

}  // namespace

std::vector<Finding> FindTimeNotRunning(const TimeUse& use, uint64_t least_ns) {
  if (!use.concurrency || use.concurrency->not_running_ns < least_ns || MayIdleOnPurpose(use.profile))
    return {};
  return {WithWaits(use, {.text = "for this long no thread of the program was on a CPU",
                          .time_ns = use.concurrency->not_running_ns})};
}

// A program with one thread gets no such finding, since it may be meant to have one.
std::vector<Finding> FindIdleCores(const TimeUse& use, uint64_t least_ns) {
  const Profile& profile = use.profile;
  if (!use.concurrency || MayIdleOnPurpose(profile)) return {};

  const std::vector<Workers> workers = WorkersOfStreams(profile);
  uint64_t worker_count = 0;
  uint64_t idle_ns = 0;
  for (size_t index = 0; index < workers.size(); ++index) {
    const StreamInfo& stream = profile.streams[index];
    const uint64_t observed_ns = ObservedNs(stream);
    const bool is_undisturbed = observed_ns > 0 && stream.pauses.empty() && !stream.IsSampledByStops();
    if (workers[index].count < 2 || !is_undisturbed) continue;

    // Where nothing ran at all, that has its own finding. This one is about the rest of the time.
    const StreamTotal total = stream.TotalOf(profile.FindMetric(MetricRole::kCpuTime).value());
    const uint64_t busy_ns = std::max(total.counted, total.sampled);
    const double usable_cores =
        std::min<double>(stream.description.cpu_count,
                         static_cast<double>(workers[index].alive_ns) / static_cast<double>(observed_ns));
    const auto usable_ns =
        static_cast<uint64_t>(usable_cores * static_cast<double>(std::min(busy_ns, observed_ns)));
    idle_ns += SaturatingSubtract(usable_ns, busy_ns);
    worker_count += workers[index].count;
  }
  if (idle_ns < least_ns) return {};

  const std::string text =
      fmt::format("{} threads share the work, but keep only {:.1f} of {} cores busy", worker_count,
                  use.concurrency->cores_used, use.concurrency->core_count);
  return {WithWaits(use, {.text = text, .time_ns = idle_ns})};
}

}  // namespace xprof
