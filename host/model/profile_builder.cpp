#include "host/model/profile_builder.h"

#include <algorithm>
#include <utility>

#include "host/model/arithmetic.h"

namespace xprof {

uint32_t ProfileBuilder::AddImage(ImageInfo image) {
  const ImageRecord& record = image.record;
  ImageKey key{.kind = record.kind,
               .path = record.path,
               .identity = record.identity,
               .function = record.function,
               .pid = record.pid};
  const auto [entry, is_new] = images_.try_emplace(std::move(key), NextIndex(profile_.images));
  if (is_new) profile_.images.push_back(std::move(image));
  return entry->second;
}

uint32_t ProfileBuilder::AddFrame(uint32_t image, uint64_t offset) {
  frames_.resize(profile_.images.size());
  const auto [entry, is_new] = frames_[image].try_emplace(offset, NextIndex(profile_.frames));
  if (is_new) profile_.frames.push_back({.image = image, .offset = offset});
  return entry->second;
}

uint32_t ProfileBuilder::AddLabels(const LabelSet& labels) {
  std::string encoded;
  FieldWriter(encoded).Put(labels.labels);
  const auto [entry, is_new] =
      label_sets_.try_emplace({labels.device, std::move(encoded)}, NextIndex(profile_.label_sets));
  if (is_new) profile_.label_sets.push_back(labels);
  return entry->second;
}

std::optional<MetricIndex> ProfileBuilder::AddMetric(const MetricRecord& metric) {
  std::vector<MetricInfo>& metrics = profile_.metrics;
  if (const std::optional<MetricIndex> known = profile_.FindMetricLike(metric)) {
    // Targets may choose different periods, and the longest one bounds the sampling error.
    metrics[*known].period = std::max(metrics[*known].period, metric.period);
    return known;
  }
  if (metrics.size() >= kMaxMetrics) return std::nullopt;

  metrics.push_back({metric});
  if (const RoleInfo* role = FindRole(metric.role)) metrics.back().name = role->title;
  return static_cast<MetricIndex>(metrics.size() - 1);
}

void ProfileBuilder::AddFormula(const FormulaRecord& formula) { AddFormulaOnce(formula, profile_.formulas); }

uint32_t ProfileBuilder::AddDevice(const std::string& host, const std::string& runtime_name,
                                   const DeviceIdentity& identity) {
  // Two APIs may have different names for one device, so the name counts only where nothing better is known.
  const bool is_known_by_name = identity.uuid.empty() && identity.bus_address.empty();
  DeviceKey key{.host = host,
                .runtime_name = is_known_by_name ? runtime_name : "",
                .uuid = identity.uuid,
                .bus_address = identity.bus_address,
                .tile = identity.tile,
                .index = identity.index,
                .platform = identity.platform};
  const auto [entry, is_new] = devices_.try_emplace(std::move(key), NextIndex(profile_.devices));
  const uint32_t device = entry->second;
  if (!is_new) return device;

  profile_.devices.push_back({.host = host,
                              .runtime_name = runtime_name,
                              .identity = identity,
                              .name = runtime_name,
                              .track = NextIndex(profile_.tracks)});
  profile_.tracks.push_back({.kind = TrackKind::kDevice, .device = device});
  return device;
}

uint32_t ProfileBuilder::AddThreadTrack(uint32_t thread) {
  const auto [entry, is_new] = thread_tracks_.try_emplace(thread, NextIndex(profile_.tracks));
  if (is_new) profile_.tracks.push_back({.kind = TrackKind::kThread, .thread = thread});
  return entry->second;
}

uint32_t ProfileBuilder::AddQueueTrack(uint32_t device, std::string queue, uint32_t pid) {
  const uint32_t track = NextIndex(profile_.tracks);
  profile_.tracks.push_back(
      {.kind = TrackKind::kQueue, .device = device, .queue = std::move(queue), .pid = pid});
  return track;
}

}  // namespace xprof
