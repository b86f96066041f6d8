#include "host/diagnosis/checks/name_gaps.h"

namespace xprof {
namespace {

constexpr const char* kFindDebugSymbols =
    "Install debug symbols or find an unstripped copy, then run 'xprof -finalize -search-dir DIR'.";
constexpr const char* kFindTheBuild =
    "Put a copy of the build that ran into DIR, then run 'xprof -finalize -search-dir DIR'.";

NameGap WhyKernelIsUnnamed(const ImageInfo& image, bool is_imported) {
  if (image.symbols != nullptr && image.symbols->problem.empty()) return {"not in the kernel's list", ""};
  if (is_imported) {
    return {"of another machine or boot, or hidden",
            "Import the recording in the boot that made it, as a user who may read /proc/kallsyms."};
  }
  if (image.symbols != nullptr) return {"the copy of its list is gone", "Profile again."};
  return {"hidden", "Run 'sudo sysctl kernel.kptr_restrict=0' on the target, and profile again."};
}

NameGap WhyFileIsUnnamed(const ImageInfo& image, bool is_imported) {
  if (image.symbols == nullptr) {  // Without an identity, no file can be shown to be the right one later.
    if (is_imported) {
      return {"it was not found, and the recording has no build id for it",
              "Import the recording again, with -search-dir or -sysroot."};
    }
    return {image.record.problem.empty() ? "it could not be read on the target" : image.record.problem, ""};
  }
  const ImageSymbols& symbols = *image.symbols;
  if (!symbols.problem.empty()) return {symbols.problem, symbols.is_beyond_debug_files ? "" : kFindTheBuild};
  if (symbols.is_beyond_debug_files) {
    return {"stripped, with no build id", "Profile a build that is not stripped."};
  }
  return {"stripped", kFindDebugSymbols};
}

}  // namespace

std::optional<NameGap> WhyUnnamed(const ImageInfo& image, bool is_imported) {
  const bool is_left_for_later = image.symbols == nullptr && !image.record.identity.empty();
  if (is_left_for_later) return std::nullopt;
  switch (image.record.kind) {
    case ImageKind::kFile:
      return WhyFileIsUnnamed(image, is_imported);
    case ImageKind::kKernel:
      return WhyKernelIsUnnamed(image, is_imported);
    case ImageKind::kVdso:
      if (image.symbols == nullptr || !image.symbols->problem.empty()) {
        return NameGap{"it could not be read", ""};
      }
      return NameGap{"the kernel names only its entry points", ""};
    case ImageKind::kAnonymous:
      if (is_imported) {
        return NameGap{"generated code", "Profile with xprof, which reads perf maps and jitdumps."};
      }
      return NameGap{"generated code", "Have its runtime write a perf map or a jitdump, and profile again."};
    case ImageKind::kJit:
      return NameGap{"its runtime gave it no names", ""};
    case ImageKind::kUnmapped:
      return NameGap{"outside every known mapping", ""};
    case ImageKind::kNamed:
    case ImageKind::kDeviceModule:  // CheckGpuSamples speaks of these.
      break;
  }
  return std::nullopt;
}

}  // namespace xprof
