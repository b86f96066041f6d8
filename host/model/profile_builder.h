// Adds to a profile, and keeps each image, frame, stack, label set and metric in it once.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

class ProfileBuilder {
 public:
  explicit ProfileBuilder(Profile& profile) : profile_(profile) {}

  Profile& profile() { return profile_; }

  uint32_t AddImage(ImageInfo image);
  uint32_t AddFrame(uint32_t image, uint64_t offset);
  uint32_t AddStack(uint32_t parent, uint32_t frame) { return profile_.ChildStack(stacks_, parent, frame); }
  uint32_t AddLabels(const std::vector<Label>& labels);
  // Nothing when there are too many.
  std::optional<uint8_t> AddMetric(const MetricRecord& metric);
  void AddFormula(const FormulaRecord& formula);
  void AddSample(const Sample& sample, uint64_t duration_ns, uint64_t delay_ns);

  // As if the part's streams had been loaded next. Neither profile may have symbols yet.
  void Merge(Profile part);

 private:
  std::vector<uint32_t> MergeStacks(Profile& part);
  std::vector<std::optional<uint8_t>> MergeMetrics(const Profile& part);

  Profile& profile_;
  std::map<std::tuple<ImageKind, std::string, std::string>, uint32_t> images_;
  std::vector<std::unordered_map<uint64_t, uint32_t>> frames_;  // By image.
  TreeIndex stacks_;
  std::map<std::string, uint32_t> label_sets_;
};

}  // namespace xprof
