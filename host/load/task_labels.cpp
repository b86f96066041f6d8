#include "host/load/task_labels.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// The tasks of one stream, by thread and time. Threads go by the kernel's id, since a tracer may tell of a
// thread before the driver has, which gives it two records.
class TaskIndex {
 public:
  TaskIndex(const Profile& profile, size_t first_sample, MetricIndex task_time) {
    for (size_t index = first_sample; index < profile.samples.size(); ++index) {
      const Sample& sample = profile.samples[index];
      if (sample.metric != task_time) continue;
      tasks_.push_back({.tid = profile.threads[sample.thread].record.tid,
                        .labels = sample.labels,
                        .start_ns = sample.time_ns,
                        .end_ns = SaturatingAdd(sample.time_ns, sample.weight)});
    }
    std::ranges::sort(tasks_, StartsBefore);

    for (size_t index = 1; index < tasks_.size(); ++index) {
      AppTask& task = tasks_[index];
      task.enclosing = InnermostUpTo(index - 1, task.tid, task.start_ns);
    }
  }

  // The labels of the innermost task of this thread at this time.
  uint32_t LabelsAt(uint32_t tid, uint64_t time_ns) const {
    const auto place_of = [](const AppTask& task) { return std::pair(task.tid, task.start_ns); };
    const auto later = std::ranges::upper_bound(tasks_, std::pair(tid, time_ns), {}, place_of);
    if (later == tasks_.begin()) return kNoLabels;

    const auto last_started = static_cast<size_t>(later - tasks_.begin()) - 1;
    const size_t task = InnermostUpTo(last_started, tid, time_ns);
    return task != kNoTask ? tasks_[task].labels : kNoLabels;
  }

 private:
  static constexpr size_t kNoTask = SIZE_MAX;

  struct AppTask {
    uint32_t tid = 0;
    uint32_t labels = kNoLabels;
    uint64_t start_ns = 0;
    uint64_t end_ns = 0;
    size_t enclosing = kNoTask;
  };

  // Of two that start together, the longer one encloses the other.
  static bool StartsBefore(const AppTask& first, const AppTask& second) {
    return std::tie(first.tid, first.start_ns, second.end_ns) <
           std::tie(second.tid, second.start_ns, first.end_ns);
  }

  // That task or the innermost one around it that still lasts at this time.
  size_t InnermostUpTo(size_t task, uint32_t tid, uint64_t time_ns) const {
    // The ITT collector nests 250 deep. The bound keeps a forged stream from taking quadratic time.
    constexpr int kMaxDepth = 256;
    if (tasks_[task].tid != tid) return kNoTask;
    for (int depth = 0; depth < kMaxDepth && task != kNoTask; ++depth) {
      if (time_ns < tasks_[task].end_ns) return task;
      task = tasks_[task].enclosing;
    }
    return kNoTask;
  }

  std::vector<AppTask> tasks_;
};

// Makes the union of two label sets, once for each pair.
class LabelJoiner {
 public:
  explicit LabelJoiner(ProfileBuilder& builder) : builder_(builder) {}

  uint32_t Join(uint32_t own, uint32_t of_task) {
    if (of_task == kNoLabels) return own;
    if (own == kNoLabels) return of_task;
    const auto [entry, is_new] = unions_.try_emplace({own, of_task});
    if (!is_new) return entry->second;

    const std::vector<LabelSet>& sets = builder_.profile().label_sets;
    LabelSet both = sets[own];
    both.labels.insert(both.labels.end(), sets[of_task].begin(), sets[of_task].end());
    entry->second = builder_.AddLabels(both);
    return entry->second;
  }

 private:
  ProfileBuilder& builder_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> unions_;
};

}  // namespace

void LabelSamplesWithTasks(ProfileBuilder& builder, size_t first_sample) {
  Profile& profile = builder.profile();
  const std::optional<MetricIndex> task_time = profile.FindMetric(MetricRole::kTaskTime);
  if (!task_time) return;
  const TaskIndex tasks(profile, first_sample, *task_time);
  LabelJoiner joiner(builder);

  auto slice = std::ranges::lower_bound(profile.slices, first_sample, {}, &Slice::sample);
  size_t end_of_slice = 0;
  uint64_t cause_time_ns = kNoTime;
  for (size_t index = first_sample; index < profile.samples.size(); ++index) {
    if (slice != profile.slices.end() && slice->sample == index) {
      end_of_slice = profile.EndOfSamples(*slice);
      cause_time_ns = slice->cause_time_ns;
      ++slice;
    }
    Sample& sample = profile.samples[index];
    const bool is_of_task_itself = profile.metrics[sample.metric].kind == MetricKind::kSpan;
    if (is_of_task_itself) continue;

    const bool has_cause = index < end_of_slice && cause_time_ns != kNoTime;
    const uint32_t tid = profile.threads[sample.thread].record.tid;
    const uint32_t of_task = tasks.LabelsAt(tid, has_cause ? cause_time_ns : sample.time_ns);
    sample.labels = joiner.Join(sample.labels, of_task);
  }
}

}  // namespace xprof
