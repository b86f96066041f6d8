#include "host/load/task_labels.h"

#include <algorithm>
#include <tuple>

#include "target/inject/abi/trace.h"

namespace xprof {

void LabelSamplesInSpans(Profile& profile, size_t first_sample) {
  const size_t metric = profile.FindMetric(kTaskTimeName);
  if (metric == Profile::kNoMetric) return;
  std::vector<Sample*> order;
  for (size_t index = first_sample; index < profile.samples.size(); ++index)
    order.push_back(&profile.samples[index]);
  // By the kernel's id, since a tracer may tell of a thread before the driver has. Outer spans come first.
  const auto tid_of = [&](const Sample* sample) { return profile.threads[sample->thread].record.tid; };
  std::ranges::sort(order, {}, [&](const Sample* sample) {
    return std::tuple(tid_of(sample), sample->time_ns, sample->metric != metric, ~sample->weight);
  });
  std::vector<const Sample*> open;
  for (Sample* sample : order) {
    while (!open.empty() && (tid_of(open.back()) != tid_of(sample) ||
                             sample->time_ns - open.back()->time_ns >= open.back()->weight))
      open.pop_back();
    if (sample->metric == metric) open.push_back(sample);
    if (sample->labels == 0 && !open.empty()) sample->labels = open.back()->labels;
  }
}

}  // namespace xprof
