#include "host/load/kernel_labels.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "host/symbols/names/names.h"
#include "target/format/labels.h"

namespace xprof {
namespace {

bool IsOfLaunch(const LabelSet& set) {
  return std::ranges::count(set, std::string_view(label::kGlobalSize), &Label::key) > 0;
}

void GiveSamplesTheirWorkSizes(Profile& profile) {
  using Kernel = std::tuple<std::string, std::string, uint32_t>;  // Its name, its build and the device.
  using WorkSizes = std::pair<std::string, std::string>;
  const auto kernel_of = [&profile](uint32_t set) {
    return Kernel(profile.LabelOf(set, label::kComputingTask), profile.LabelOf(set, label::kBuild),
                  profile.label_sets[set].device);
  };

  std::map<Kernel, std::set<WorkSizes>> sizes_of_kernels;
  for (uint32_t set = 0; set < profile.label_sets.size(); ++set) {
    if (!IsOfLaunch(profile.label_sets[set])) continue;
    sizes_of_kernels[kernel_of(set)].emplace(profile.LabelOf(set, label::kGlobalSize),
                                             profile.LabelOf(set, label::kLocalSize));
  }

  for (uint32_t set = 0; set < profile.label_sets.size(); ++set) {
    const auto found = sizes_of_kernels.find(kernel_of(set));
    if (found == sizes_of_kernels.end() || IsOfLaunch(profile.label_sets[set])) continue;
    const WorkSizes sizes =
        found->second.size() == 1 ? *found->second.begin() : WorkSizes(label::kVarious, label::kVarious);
    profile.label_sets[set].labels.push_back({label::kGlobalSize, sizes.first});
    profile.label_sets[set].labels.push_back({label::kLocalSize, sizes.second});
  }
}

void DemangleKernel(LabelSet& set) {
  const auto task = std::ranges::find(set.labels, std::string_view(label::kComputingTask), &Label::key);
  if (task == set.labels.end() || !IsMangled(task->value)) return;
  std::string symbol = std::exchange(task->value, Demangle(task->value).name);
  set.labels.push_back({label::kKernelSymbol, std::move(symbol)});
}

}  // namespace

void CompleteKernelLabels(Profile& profile) {
  GiveSamplesTheirWorkSizes(profile);
  for (LabelSet& set : profile.label_sets) DemangleKernel(set);
}

}  // namespace xprof
