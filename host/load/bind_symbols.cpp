#include "host/load/bind_symbols.h"

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "host/load/folded_calls.h"
#include "host/model/arithmetic.h"
#include "host/symbols/names/names.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string PlaceholderName(const ImageRecord& image) {
  if (!image.function.empty()) return image.function;
  const std::string name = BaseName(image.path);
  return name.starts_with('[') ? name : "[" + name + "]";
}

bool IsNamedKernel(const ImageRecord& image) {
  return image.kind == ImageKind::kNamed && image.path == kDeviceModuleName;
}

class SymbolBinder {
 public:
  explicit SymbolBinder(Profile& profile) : profile_(profile) {}

  void Bind() {
    static const SourceFile unknown_file;
    profile_.files = {&unknown_file};
    skipped_frames_ = AddPlaceholder(kNoImage, "[Skipped stack frame(s)]");
    unknown_frames_ = AddPlaceholder(kNoImage, "[Unknown stack frame(s)]");

    for (uint32_t image = 0; image < profile_.images.size(); ++image) BindImage(image);
    for (uint32_t image = 0; image < profile_.images.size(); ++image) BindNamedKernel(image);
    for (uint32_t frame = 0; frame < profile_.frames.size(); ++frame) BindFrame(frame);
  }

 private:
  // Where the functions and files of one build start among the profile's.
  struct BuildStart {
    uint32_t function = 0;
    uint32_t file = 0;
  };

  uint32_t AddPlaceholder(uint32_t image, const std::string& name) {
    profile_.placeholders.push_back(
        {.name = name, .full_name = name, .linkage_name = name, .is_named = false});
    profile_.functions.push_back(
        {.symbol = &profile_.placeholders.back(), .image = image, .is_placeholder = true});
    return NextIndex(profile_.functions) - 1;
  }

  // One build under several paths, as on several hosts, has one set of functions.
  void BindImage(uint32_t index) {
    ImageInfo& image = profile_.images[index];
    placeholder_of_image_.push_back(AddPlaceholder(index, PlaceholderName(image.record)));
    const auto found = profile_.symbols.find(image.record.identity);
    if (found == profile_.symbols.end()) return;
    image.symbols = &found->second;

    const BuildStart next{.function = NextIndex(profile_.functions), .file = NextIndex(profile_.files)};
    const auto [entry, is_new] = build_starts_.try_emplace(image.symbols, next);
    image.first_file = entry->second.file;
    image.first_function = entry->second.function;
    if (!is_new) return;

    for (const SourceFile& file : image.symbols->files) profile_.files.push_back(&file);
    for (const FunctionSymbol& function : image.symbols->functions) {
      profile_.functions.push_back(
          {.symbol = &function, .image = index, .file = image.first_file + function.file});
    }

    if (image.record.kind != ImageKind::kDeviceModule) return;
    for (const CodeLocation& location : image.symbols->locations) {
      const uint32_t kernel = location.sites.front().function;
      sampled_kernels_[image.symbols->functions[kernel].linkage_name].insert(next.function + kernel);
    }
  }

  // A kernel's launches have a named frame. If one sampled kernel has that name, its time and its samples
  // share a function.
  void BindNamedKernel(uint32_t index) {
    const ImageRecord& image = profile_.images[index].record;
    if (!IsNamedKernel(image)) return;

    const std::set<uint32_t>& namesakes = sampled_kernels_[image.function];
    if (namesakes.size() == 1) {
      placeholder_of_image_[index] = *namesakes.begin();
    } else if (IsMangled(image.function)) {
      placeholder_of_image_[index] = AddPlaceholder(index, image.function);
      FunctionName names = Demangle(image.function);
      profile_.placeholders.back().name = std::move(names.name);
      profile_.placeholders.back().full_name = std::move(names.full_name);
    }
  }

  void BindFrame(uint32_t index) {
    FrameInfo& frame = profile_.frames[index];
    const ImageSymbols* symbols = profile_.images[frame.image].symbols;
    const CodeLocation* location = symbols != nullptr ? symbols->LocationAt(frame.offset) : nullptr;

    frame.first_site = NextIndex(profile_.sites);
    if (location == nullptr) {
      frame.address = frame.offset;
      profile_.sites.push_back({.frame = index, .function = PlaceholderOfFrame(index)});
    } else {
      frame.address = location->address;
      for (const SourceSite& site : location->sites) {
        profile_.sites.push_back(profile_.images[frame.image].Bound(site, index));
      }
    }
    frame.site_count = NextIndex(profile_.sites) - frame.first_site;
  }

  uint32_t PlaceholderOfFrame(uint32_t frame) const {
    if (frame == kSkippedFrame) return skipped_frames_;
    const uint32_t image = profile_.frames[frame].image;
    return image == kNoImage ? unknown_frames_ : placeholder_of_image_[image];
  }

  Profile& profile_;
  uint32_t skipped_frames_ = 0;  // This and the next two are functions.
  uint32_t unknown_frames_ = 0;
  std::vector<uint32_t> placeholder_of_image_;
  std::map<const ImageSymbols*, BuildStart> build_starts_;
  std::map<std::string, std::set<uint32_t>> sampled_kernels_;  // Functions, by the linker's name.
};

}  // namespace

void BindSymbols(Profile& profile) {
  SymbolBinder(profile).Bind();
  NameFoldedCallees(profile);
  profile.ExtendChargedFrames();
}

}  // namespace xprof
