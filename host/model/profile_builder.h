// Adds to a profile, and keeps each image, frame, stack, label set, device and metric in it only once.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// Each Add returns the index of the item in the profile. A builder starts on an empty profile, belongs to one
// thread, and is finished before symbols are bound.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(Profile& profile) : profile_(profile) {}

  Profile& profile() { return profile_; }

  uint32_t AddImage(ImageInfo image);
  uint32_t AddFrame(uint32_t image, uint64_t offset);
  uint32_t AddStack(uint32_t parent, uint32_t frame) { return profile_.ChildStack(stacks_, parent, frame); }
  uint32_t AddLabels(const LabelSet& labels);
  // Nothing when there are too many.
  std::optional<MetricIndex> AddMetric(const MetricRecord& metric);
  // Only the first formula of each name is kept.
  void AddFormula(const FormulaRecord& formula);
  // A new device gets its track too.
  uint32_t AddDevice(const std::string& host, const std::string& runtime_name,
                     const DeviceIdentity& identity);
  uint32_t AddThreadTrack(uint32_t thread);
  // Every call makes a new track, since no two streams share a queue.
  uint32_t AddQueueTrack(uint32_t device, std::string queue, uint32_t pid);

 private:
  struct ImageKey {
    ImageKind kind;
    std::string path;
    std::string identity;
    std::string function;
    uint32_t pid;

    auto operator<=>(const ImageKey&) const = default;
  };
  struct DeviceKey {
    std::string host;
    std::string runtime_name;  // Only for a device that has neither of the next two.
    std::string uuid;
    std::string bus_address;
    int64_t tile;
    uint32_t index;
    uint32_t platform;

    auto operator<=>(const DeviceKey&) const = default;
  };

  Profile& profile_;
  std::map<ImageKey, uint32_t> images_;
  std::vector<std::unordered_map<uint64_t, uint32_t>> frames_;  // By image, then by offset.
  TreeIndex stacks_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> label_sets_;  // By device and encoded labels.
  std::map<DeviceKey, uint32_t> devices_;
  std::unordered_map<uint32_t, uint32_t> thread_tracks_;
};

}  // namespace xprof
