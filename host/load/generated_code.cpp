#include "host/load/generated_code.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "target/base/content_hash.h"

namespace xprof {
namespace {

class Namer {
 public:
  Namer(Profile& profile, std::vector<GeneratedFunctionRecord> functions)
      : profile_(profile), functions_(std::move(functions)), renamed_(profile.stacks.size()) {
    for (size_t index = 0; index < functions_.size(); ++index) {
      by_address_.emplace(std::pair(functions_[index].pid, functions_[index].address), index);
      largest_ = std::max(largest_, std::min(functions_[index].size, kLargestFunctionBytes));
    }
    renamed_[kRootStack] = {kRootStack, 0, UINT64_MAX};
  }

  uint32_t StackAt(uint32_t stack, uint64_t time_ns) {
    std::vector<uint32_t> stale;
    for (; stack != kRootStack && (time_ns < renamed_[stack].from_ns || time_ns >= renamed_[stack].until_ns);
         stack = profile_.stacks[stack].parent)
      stale.push_back(stack);
    Version version = renamed_[stack];
    for (; !stale.empty(); stale.pop_back()) {
      const StackNode old = profile_.stacks[stale.back()];
      const uint32_t frame = FrameAt(old.frame, time_ns, version);
      version.stack = frame == old.frame && version.stack == old.parent
                          ? stale.back()
                          : profile_.ChildStack(stacks_, version.stack, frame);
      renamed_[stale.back()] = version;
    }
    return version.stack;
  }

 private:
  static constexpr uint64_t kLargestFunctionBytes = 16 << 20;

  // What a stack means during a span of time.
  struct Version {
    uint32_t stack = 0;
    uint64_t from_ns = 0;
    uint64_t until_ns = 0;
  };

  // The functions that ever held the frame's address, oldest first.
  const std::vector<size_t>& History(uint32_t frame, uint32_t pid) {
    const auto [entry, is_new] = histories_.try_emplace(frame);
    if (!is_new) return entry->second;
    const uint64_t address = profile_.frames[frame].offset;
    for (auto next = by_address_.lower_bound({pid, address - std::min(address, largest_)});
         next != by_address_.end() && next->first <= std::pair(pid, address); ++next) {
      if (address - next->first.second < functions_[next->second].size) entry->second.push_back(next->second);
    }
    std::ranges::sort(entry->second, {},
                      [&](size_t index) { return std::pair(functions_[index].load_ns, index); });
    return entry->second;
  }

  // Narrows the version to the span in which the answer holds.
  uint32_t FrameAt(uint32_t frame, uint64_t time_ns, Version& version) {
    const ImageRecord& image = profile_.images[profile_.frames[frame].image].record;
    if (image.kind != ImageKind::kAnonymous) return frame;
    const std::vector<size_t>& history = History(frame, image.pid);
    const auto later = std::ranges::upper_bound(history, time_ns, {},
                                                [&](size_t index) { return functions_[index].load_ns; });
    if (later != history.end()) version.until_ns = std::min(version.until_ns, functions_[*later].load_ns);
    if (later != history.begin()) version.from_ns = std::max(version.from_ns, functions_[later[-1]].load_ns);
    // A file may be written long after the code that it names.
    if (history.empty() || (later == history.begin() && functions_[*later].is_time_exact)) return frame;
    const size_t function = later == history.begin() ? *later : later[-1];
    const uint64_t offset = profile_.frames[frame].offset - functions_[function].address;
    const auto [entry, is_new] = frames_.try_emplace({function, offset}, profile_.frames.size());
    if (is_new) profile_.frames.push_back({ImageOf(function), offset});
    return entry->second;
  }

  uint32_t ImageOf(size_t function) {
    const auto [entry, is_new] = images_.try_emplace(function, profile_.images.size());
    if (!is_new) return entry->second;
    ImageInfo image{{0, ImageKind::kNamed, "[Dynamic code]",
                     "h" + ContentHash(MemorySource(EncodeRecord(functions_[function])))}};
    image.generated = std::make_shared<GeneratedFunctionRecord>(functions_[function]);
    profile_.images.push_back(std::move(image));
    return entry->second;
  }

  Profile& profile_;
  const std::vector<GeneratedFunctionRecord> functions_;
  std::vector<Version> renamed_;  // By the stacks that there were at first.
  std::multimap<std::pair<uint32_t, uint64_t>, size_t> by_address_;
  uint64_t largest_ = 0;
  std::unordered_map<uint32_t, std::vector<size_t>> histories_;
  std::map<std::pair<size_t, uint64_t>, uint32_t> frames_;
  std::map<size_t, uint32_t> images_;
  TreeIndex stacks_;
};

}  // namespace

void NameGeneratedCode(Profile& profile, size_t first_sample,
                       std::vector<GeneratedFunctionRecord> functions) {
  if (functions.empty()) return;
  Namer namer(profile, std::move(functions));
  for (size_t index = first_sample; index < profile.samples.size(); ++index) {
    profile.samples[index].stack =
        namer.StackAt(profile.samples[index].stack, profile.samples[index].time_ns);
  }
}

}  // namespace xprof
