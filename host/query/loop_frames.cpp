#include "host/query/loop_frames.h"

#include <algorithm>
#include <map>
#include <vector>

#include "host/model/arithmetic.h"
#include "host/query/loop_finder.h"

namespace xprof {
namespace {

// Gives every stack a twin whose frames show their loops.
class LoopFrameMaker {
 public:
  LoopFrameMaker(Profile& profile, LoopFinder& finder, LoopMode mode, const Query& query)
      : profile_(profile), finder_(finder), shows_functions_(mode != LoopMode::kLoopOnly), query_(query) {}

  void ChangeStacks() {
    const uint32_t frame_count = NextIndex(profile_.frames);
    std::vector<uint32_t> new_frames;
    new_frames.reserve(frame_count);
    for (uint32_t frame = 0; frame < frame_count; ++frame) new_frames.push_back(FrameWithLoops(frame));

    std::vector<uint32_t> twins = {kRootStack, kSkippedStack, kUnknownStack};
    const size_t stack_count = profile_.stacks.size();
    for (size_t index = twins.size(); index < stack_count; ++index) {
      const StackNode stack = profile_.stacks[index];
      const uint32_t frame = new_frames[stack.frame];
      const uint32_t callers = twins[stack.parent];
      twins.push_back(frame == kLeftOut ? callers : profile_.ChildStack(new_stacks_, callers, frame));
    }

    const uint32_t outside = profile_.AddFrame({}, {{.function = FunctionOfLoop(kOutsideLoops)}});
    profile_.ShowStacksAs([&](uint32_t stack) {
      const uint32_t twin = twins[stack];
      const bool has_lost_all_frames = twin != stack && twin <= kUnknownStack;
      return has_lost_all_frames ? profile_.ChildStack(new_stacks_, twin, outside) : twin;
    });
  }

 private:
  static constexpr uint32_t kLeftOut = UINT32_MAX;

  uint32_t FrameWithLoops(uint32_t frame) {
    std::vector<uint32_t> loops;  // Outermost first.
    for (uint32_t loop = finder_.LoopOf(frame); loop > kUnknownLoop; loop = finder_.loops()[loop].parent) {
      loops.push_back(loop);
    }
    if (loops.empty()) return shows_functions_ ? frame : kLeftOut;
    std::ranges::reverse(loops);

    FrameInfo twin = profile_.frames[frame];
    twin.has_loop_sites = true;
    return profile_.AddFrame(twin, SitesWithLoops(VisibleSites(profile_, query_, frame), loops));
  }

  // A loop stands below the function that its statement is in, as if that function called it there.
  std::vector<Site> SitesWithLoops(std::span<const Site> functions, const std::vector<uint32_t>& loops) {
    std::vector<Site> sites;
    size_t taken_count = 0;
    for (const uint32_t loop : loops) {
      const std::vector<Site>& statement = finder_.loops()[loop].statement;
      const auto difference =
          std::ranges::mismatch(functions, statement, {}, &Site::function, &Site::function);
      const auto shared_count = std::max<size_t>(difference.in1 - functions.begin(), 1);
      for (; taken_count < shared_count; ++taken_count) sites.push_back(functions[taken_count]);

      Site of_loop = sites.back();
      of_loop.function = FunctionOfLoop(loop);
      sites.back().file = statement.back().file;
      sites.back().line = statement.back().line;
      sites.push_back(of_loop);
    }
    sites.insert(sites.end(), functions.begin() + static_cast<ptrdiff_t>(taken_count), functions.end());

    if (!shows_functions_) {
      std::erase_if(sites, [&](const Site& site) { return site.function < first_loop_function_; });
    }
    return sites;
  }

  uint32_t FunctionOfLoop(uint32_t index) {
    const auto [entry, is_new] = loop_functions_.try_emplace(index, NextIndex(profile_.functions));
    if (!is_new) return entry->second;

    const LoopInfo& loop = finder_.loops()[index];
    profile_.placeholders.push_back({.name = loop.name,
                                     .full_name = loop.name,
                                     .linkage_name = loop.name,
                                     .start_address = loop.address});
    profile_.functions.push_back({.symbol = &profile_.placeholders.back(),
                                  .image = loop.image,
                                  .file = loop.IsPlaceholder() ? kUnknownFile : loop.statement.back().file,
                                  .is_placeholder = loop.IsPlaceholder()});
    return entry->second;
  }

  Profile& profile_;
  LoopFinder& finder_;
  const bool shows_functions_;
  const Query& query_;
  const uint32_t first_loop_function_ = NextIndex(profile_.functions);
  std::map<uint32_t, uint32_t> loop_functions_;  // By loop.
  TreeIndex new_stacks_;
};

// What a loop calls counts for it, unless that has loops of its own.
std::vector<uint32_t> InnermostLoopOfStacks(const Profile& profile, LoopFinder& finder) {
  std::vector<uint32_t> loops(profile.stacks.size(), kOutsideLoops);
  for (size_t index = kUnknownStack + 1; index < loops.size(); ++index) {
    const StackNode& stack = profile.stacks[index];
    const uint32_t own = finder.LoopOf(stack.frame);
    const uint32_t of_callers = loops[stack.parent];
    // No result has the code of the kernel, or of a launch's name, so that is not worth a word.
    const ImageKind kind = profile.images[profile.frames[stack.frame].image].record.kind;
    const bool never_has_code =
        kind == ImageKind::kKernel || kind == ImageKind::kNamed || kind == ImageKind::kUnmapped;
    const bool takes_callers = own <= kUnknownLoop && (of_callers > kUnknownLoop || never_has_code);
    loops[index] = takes_callers ? of_callers : own;
  }
  return loops;
}

}  // namespace

void AddLoops(Profile& profile, LoopMode mode, const Query& query) {
  LoopFinder finder(profile);
  if (mode != LoopMode::kFunctionOnly) LoopFrameMaker(profile, finder, mode, query).ChangeStacks();
  profile.loop_of_stack = InnermostLoopOfStacks(profile, finder);
  profile.loops = finder.loops();
}

}  // namespace xprof
