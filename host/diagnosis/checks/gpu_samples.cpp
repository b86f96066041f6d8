// Whether a GPU's samples have names and source lines.
#include <fmt/format.h>

#include "host/diagnosis/checks/checks.h"

namespace xprof {

void CheckGpuSamples(const Profile& profile, Findings& findings) {
  constexpr uint64_t kPartsOfWhole = 10;
  uint64_t whole = 0;
  uint64_t without_file = 0;
  uint64_t without_lines = 0;
  for (const Sample& sample : profile.samples) {
    const MetricRole role = profile.metrics[sample.metric].role;
    if (role != MetricRole::kGpuActiveSamples && role != MetricRole::kGpuStallSamples) continue;
    whole += sample.weight;

    const FrameInfo& frame = profile.frames[profile.stacks[sample.stack].frame];
    const ImageInfo& image = profile.images[frame.image];
    if (image.record.kind != ImageKind::kDeviceModule || image.symbols == nullptr) continue;
    // Even a kernel with line tables has instructions without a line, but it has a file of its own.
    const FunctionSymbol& kernel = *profile.functions[profile.sites[frame.first_site].function].symbol;
    if (!image.symbols->problem.empty()) {
      without_file += sample.weight;
    } else if (kernel.file == kUnknownFile) {
      without_lines += sample.weight;
    }
  }

  if (without_file > 0) {
    findings.push_back(
        {.severity = Severity::kWarning,
         .text = fmt::format(
             "{} samples of the GPU have no function, because the code of their module did not reach this "
             "host. -group-by computing-task has their kernels. Profile again, and finalize at once.",
             without_file)});
  }
  if (without_lines > whole / kPartsOfWhole) {
    findings.push_back(
        {.severity = Severity::kWarning,
         .text = fmt::format("{} % of the GPU's samples are in kernels without source lines. Compile SYCL or "
                             "SPIR-V with -gline-tables-only or -g; an option at run time comes too late. If "
                             "the app caches built OpenCL kernels, empty that cache.",
                             100 * without_lines / whole)});
  }
}

}  // namespace xprof
