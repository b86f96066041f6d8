#include "host/model/profile_builder.h"

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

constexpr size_t kMaxMetrics = 256;

}  // namespace

uint32_t ProfileBuilder::AddImage(ImageInfo image) {
  const ImageRecord& record = image.record;
  const auto [entry, is_new] = images_.try_emplace(
      {record.kind, record.path,
       record.identity + record.function + (record.pid != 0 ? std::to_string(record.pid) : "")},
      profile_.images.size());
  if (is_new) profile_.images.push_back(std::move(image));
  return entry->second;
}

uint32_t ProfileBuilder::AddFrame(uint32_t image, uint64_t offset) {
  frames_.resize(profile_.images.size());
  const auto [entry, is_new] = frames_[image].try_emplace(offset, profile_.frames.size());
  if (is_new) profile_.frames.push_back({image, offset});
  return entry->second;
}

uint32_t ProfileBuilder::AddLabels(const std::vector<Label>& labels) {
  const auto [entry, is_new] =
      label_sets_.try_emplace(EncodeRecord(LabelsRecord{0, labels}), profile_.label_sets.size());
  if (is_new) profile_.label_sets.push_back(labels);
  return entry->second;
}

std::optional<uint8_t> ProfileBuilder::AddMetric(const MetricRecord& metric) {
  auto& metrics = profile_.metrics;
  const size_t index = std::min(profile_.FindMetric(metric.name), metrics.size());
  if (index >= kMaxMetrics) return std::nullopt;
  if (index == metrics.size()) metrics.push_back({metric});
  metrics[index].period = std::max(metrics[index].period, metric.period);
  return static_cast<uint8_t>(index);
}

void ProfileBuilder::AddFormula(const FormulaRecord& formula) {
  auto& formulas = profile_.formulas;
  if (formulas.size() < kMaxMetrics && std::ranges::count(formulas, formula.name, &FormulaRecord::name) == 0)
    formulas.push_back(formula);
}

void ProfileBuilder::AddSample(const Sample& sample, uint64_t duration_ns, uint64_t delay_ns) {
  profile_.durations_ns.Append(profile_.samples.size(), duration_ns);
  profile_.delays_ns.Append(profile_.samples.size(), delay_ns);
  profile_.samples.push_back(sample);
}

void ProfileBuilder::Merge(Profile part) {
  const std::vector<uint32_t> stacks = MergeStacks(part);
  const std::vector<std::optional<uint8_t>> metrics = MergeMetrics(part);
  std::vector<uint32_t> labels = {0};
  while (labels.size() < part.label_sets.size()) labels.push_back(AddLabels(part.label_sets[labels.size()]));
  for (auto& [name, source] : part.kernel_sources) profile_.kernel_sources[name] = std::move(source);

  for (size_t index = 0; !part.samples.empty(); ++index, part.samples.pop_front()) {
    Sample& sample = part.samples.front();
    const std::optional<uint8_t> metric = metrics[sample.metric];
    if (!metric) {
      ++part.streams[part.threads[sample.thread].stream].malformed_records;
      continue;
    }
    sample.metric = *metric;
    sample.stack = stacks[sample.stack];
    sample.labels = labels[sample.labels];
    sample.thread += static_cast<uint32_t>(profile_.threads.size());
    AddSample(sample, part.durations_ns.At(index), part.delays_ns.At(index));
  }
  for (ThreadInfo& thread : part.threads) {
    thread.stream += static_cast<uint32_t>(profile_.streams.size());
    thread.process += static_cast<uint32_t>(profile_.processes.size());
  }
  std::ranges::move(part.threads, std::back_inserter(profile_.threads));
  std::ranges::move(part.processes, std::back_inserter(profile_.processes));
  std::ranges::move(part.streams, std::back_inserter(profile_.streams));
}

// Every profile starts with the same few images, frames and stacks.
std::vector<uint32_t> ProfileBuilder::MergeStacks(Profile& part) {
  std::vector<uint32_t> images = {kNoImage};
  while (images.size() < part.images.size())
    images.push_back(AddImage(std::move(part.images[images.size()])));
  std::vector<uint32_t> frames = {kSkippedFrame, kUnknownFrame};
  for (const FrameInfo& frame : std::span(part.frames).subspan(frames.size()))
    frames.push_back(AddFrame(images[frame.image], frame.offset));
  std::vector<uint32_t> stacks = {kRootStack, kSkippedStack, kUnknownStack};
  for (const StackNode& stack : std::span(part.stacks).subspan(stacks.size()))
    stacks.push_back(AddStack(stacks[stack.parent], frames[stack.frame]));
  return stacks;
}

std::vector<std::optional<uint8_t>> ProfileBuilder::MergeMetrics(const Profile& part) {
  for (const FormulaRecord& formula : part.formulas) AddFormula(formula);
  std::vector<std::optional<uint8_t>> indexes;
  for (const MetricInfo& metric : part.metrics) {
    const std::optional<uint8_t> index = indexes.emplace_back(AddMetric(metric));
    if (!index) continue;
    MetricInfo& sum = profile_.metrics[*index];
    sum.counted += metric.counted;
    sum.sampled += metric.sampled;
    sum.sample_count += metric.sample_count;
    sum.enabled_ns += metric.enabled_ns;
    sum.running_ns += metric.running_ns;
    sum.had_samples |= metric.had_samples;
  }
  return indexes;
}

}  // namespace xprof
