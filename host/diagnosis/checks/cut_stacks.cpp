#include "host/diagnosis/checks/cut_stacks.h"

#include <algorithm>
#include <array>
#include <string>

#include "target/base/text.h"

namespace xprof {
namespace {

bool IsInstalledProgram(const ImageRecord& image) {
  const auto holds_it = [&](const char* directory) { return image.path.starts_with(directory); };
  return std::ranges::any_of(std::array{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib"}, holds_it);
}

bool IsGoProgram(const ImageInfo& image) {
  return image.symbols != nullptr &&
         std::ranges::any_of(image.symbols->functions, [](const FunctionSymbol& function) {
           return function.linkage_name.starts_with("runtime.") || function.linkage_name.starts_with("main.");
         });
}

EndCode CodeOfImage(const ImageInfo& image) {
  switch (image.record.kind) {
    case ImageKind::kVdso:
      return EndCode::kVdso;
    case ImageKind::kAnonymous:
    case ImageKind::kJit:
      return EndCode::kGenerated;
    case ImageKind::kUnmapped:
    case ImageKind::kNamed:
      return EndCode::kUnmapped;
    default:
      break;
  }
  if (image.record.kind == ImageKind::kFile && image.record.identity.empty()) return EndCode::kUnreadable;
  if (IsGoProgram(image)) return EndCode::kGo;
  return IsSystemCode(image.record) || IsInstalledProgram(image.record) ? EndCode::kSystem : EndCode::kOwn;
}

// The kernel keeps only the start of a program's name.
bool RunsIn32Bits(const Profile& profile, const ThreadInfo& thread) {
  const std::string& name = profile.processes[thread.process].name;
  return std::ranges::any_of(profile.streams[thread.stream].gaps, [&](const GapRecord& gap) {
    return gap.cause == GapCause::k32Bit && BaseName(gap.program).starts_with(name);
  });
}

bool IsInAssemblyFile(const Profile& profile, const FrameInfo& frame) {
  if (frame.site_count == 0) return false;
  const std::string& path = profile.files[profile.sites[frame.first_site].file]->path;
  return path.ends_with(".S") || path.ends_with(".s") || path.ends_with(".asm");
}

}  // namespace

std::vector<CutsByEnding> TallyCutStacks(const Profile& profile) {
  std::vector<uint32_t> outermost_frames(profile.stacks.size());
  for (size_t stack = 0; stack < profile.stacks.size(); ++stack) {
    const StackNode& node = profile.stacks[stack];
    outermost_frames[stack] = node.parent < kFirstStack ? node.frame : outermost_frames[node.parent];
  }

  std::vector<EndCode> image_codes;
  image_codes.reserve(profile.images.size());
  for (const ImageInfo& image : profile.images) image_codes.push_back(CodeOfImage(image));

  std::vector<CutsByEnding> cuts(profile.metrics.size());
  for (const Sample& sample : profile.samples) {
    if (!IsIncomplete(sample.end)) continue;
    const FrameInfo& frame = profile.frames[outermost_frames[sample.stack]];
    const ThreadInfo& thread = profile.threads[sample.thread];
    EndCode code = image_codes[frame.image];
    if (code == EndCode::kOwn && IsInAssemblyFile(profile, frame)) code = EndCode::kAssembly;
    if (RunsIn32Bits(profile, thread)) code = EndCode::k32Bit;

    const StackEnding ending{.end = sample.end, .code = code, .image = frame.image, .stream = thread.stream};
    cuts[sample.metric][ending].Add({.weight = sample.weight, .count = sample.count});
  }
  return cuts;
}

}  // namespace xprof
