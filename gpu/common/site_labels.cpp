#include "gpu/common/site_labels.h"

#include <atomic>
#include <functional>
#include <utility>

#include "target/base/byte_source.h"
#include "target/base/content_hash.h"

namespace xprof::tracer {

uint64_t NextQueueNumber() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

std::string ShortHash(const std::string& bytes) {
  constexpr size_t kDigits = 12;
  return ContentHash(MemorySource(bytes)).substr(0, kDigits);
}

KernelDescription::KernelDescription(std::string kernel_name, KernelBuild kernel_build)
    : name(std::move(kernel_name)),
      build(std::move(kernel_build)),
      hash(std::hash<std::string>()(name + build.hash)) {}

std::string WorkSizeText(const WorkSize& size, size_t axis_count) {
  std::string text;
  for (size_t axis = 0; axis < axis_count; ++axis) {
    if (axis > 0) text += " x ";
    text += std::to_string(size[axis]);
  }
  return text;
}

size_t UsedAxisCount(const WorkSize& global_size, const WorkSize& local_size) {
  size_t count = 1;
  for (size_t axis = 1; axis < global_size.size(); ++axis) {
    if (global_size[axis] > 1 || local_size[axis] > 1) count = axis + 1;
  }
  return count;
}

std::vector<Label> LabelsOfKernel(const KernelBuild& build) {
  std::vector<Label> labels = {{label::kPurpose, purpose::kCompute}};
  if (build.hash.empty()) return labels;

  labels.push_back({label::kBuild, build.hash});
  labels.push_back({label::kBuildOptions, build.options});
  return labels;
}

void DescribeLaunch(const KernelDescription& kernel, const std::string& global_size,
                    const std::string& local_size, SiteRequest& site) {
  site.kernel = kernel.name;
  site.labels = LabelsOfKernel(kernel.build);
  site.labels.push_back({label::kGlobalSize, global_size});
  site.labels.push_back({label::kLocalSize, local_size});
}

void DescribeTransfer(SiteRequest& site) { site.labels.push_back({label::kPurpose, purpose::kTransfer}); }

void DescribeBatch(SiteRequest& site) { site.labels.push_back({label::kPurpose, purpose::kBatch}); }

}  // namespace xprof::tracer
