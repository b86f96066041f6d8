#include "host/load/generated_code.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>

#include "host/model/arithmetic.h"
#include "target/base/byte_source.h"
#include "target/base/content_hash.h"

namespace xprof {
namespace {

// A runtime uses the same memory for one function after another, so the name of a stack depends on the time.
// Samples come nearly in time order. Each stack therefore remembers its latest answer, and how long that
// holds.
class GeneratedCodeNamer {
 public:
  GeneratedCodeNamer(Profile& profile, std::vector<GeneratedFunctionRecord> functions)
      : profile_(profile), functions_(std::move(functions)), named_(profile.stacks.size()) {
    for (size_t index = 0; index < functions_.size(); ++index) {
      const GeneratedFunctionRecord& function = functions_[index];
      by_address_.emplace(PidAndAddress(function.pid, function.address), index);
      largest_bytes_ = std::max(largest_bytes_, std::min(function.size, kMaxFunctionBytes));
    }
    named_[kRootStack] = {.stack = kRootStack, .from_ns = 0, .until_ns = UINT64_MAX};
  }

  // The stack with named frames that `stack` means at this time.
  uint32_t StackAt(uint32_t stack, uint64_t time_ns) {
    std::vector<uint32_t> stale;
    while (stack != kRootStack && !named_[stack].HoldsAt(time_ns)) {
      stale.push_back(stack);
      stack = profile_.stacks[stack].parent;
    }

    NamedStack named = named_[stack];
    for (auto next = stale.rbegin(); next != stale.rend(); ++next) {
      const StackNode old = profile_.stacks[*next];
      const uint32_t frame = FrameAt(old.frame, time_ns, named);
      const bool is_unchanged = frame == old.frame && named.stack == old.parent;
      named.stack = is_unchanged ? *next : profile_.ChildStack(stacks_, named.stack, frame);
      named_[*next] = named;
    }
    return named.stack;
  }

 private:
  // Bounds how far back the search for an address goes, whatever size a function claims.
  static constexpr uint64_t kMaxFunctionBytes = uint64_t{16} << 20;

  using PidAndAddress = std::pair<uint32_t, uint64_t>;

  // What a stack means during a span of time.
  struct NamedStack {
    uint32_t stack = 0;
    uint64_t from_ns = 0;
    uint64_t until_ns = 0;

    bool HoldsAt(uint64_t time_ns) const { return time_ns >= from_ns && time_ns < until_ns; }
  };

  // The functions that ever held the frame's address, oldest first.
  const std::vector<size_t>& HistoryOf(uint32_t frame, uint32_t pid) {
    const auto [entry, is_new] = histories_.try_emplace(frame);
    std::vector<size_t>& history = entry->second;
    if (!is_new) return history;

    const uint64_t address = profile_.frames[frame].offset;
    const auto first = by_address_.lower_bound({pid, SaturatingSubtract(address, largest_bytes_)});
    const auto end = by_address_.upper_bound({pid, address});
    for (auto candidate = first; candidate != end; ++candidate) {
      const size_t index = candidate->second;
      const GeneratedFunctionRecord& function = functions_[index];
      if (address - function.address < function.size) history.push_back(index);
    }
    std::ranges::sort(history, {}, [&](size_t index) { return std::pair(functions_[index].load_ns, index); });
    return history;
  }

  // The function of the history that was there at this time. Narrows `named` to the time in which that holds.
  std::optional<size_t> FunctionAt(const std::vector<size_t>& history, uint64_t time_ns,
                                   NamedStack& named) const {
    if (history.empty()) return std::nullopt;
    const auto load_ns_of = [&](size_t index) { return functions_[index].load_ns; };
    const auto later = std::ranges::upper_bound(history, time_ns, {}, load_ns_of);
    if (later != history.end()) named.until_ns = std::min(named.until_ns, load_ns_of(*later));

    if (later == history.begin()) {
      // A perf map has no times, and may be written long after the code that it names.
      if (functions_[*later].is_time_exact) return std::nullopt;
      return *later;
    }
    const size_t current = *std::prev(later);
    named.from_ns = std::max(named.from_ns, load_ns_of(current));
    return current;
  }

  uint32_t FrameAt(uint32_t frame, uint64_t time_ns, NamedStack& named) {
    const ImageRecord& image = profile_.images[profile_.frames[frame].image].record;
    if (image.kind != ImageKind::kAnonymous) return frame;
    const std::optional<size_t> function = FunctionAt(HistoryOf(frame, image.pid), time_ns, named);
    if (!function) return frame;

    const uint64_t address = profile_.frames[frame].offset;
    const uint64_t offset = address - functions_[*function].address;
    const auto [entry, is_new] = frames_.try_emplace({*function, offset}, NextIndex(profile_.frames));
    if (is_new) profile_.frames.push_back({.image = ImageOf(*function), .offset = offset});
    return entry->second;
  }

  uint32_t ImageOf(size_t index) {
    const auto [entry, is_new] = images_.try_emplace(index, NextIndex(profile_.images));
    if (!is_new) return entry->second;

    const GeneratedFunctionRecord& function = functions_[index];
    ImageInfo image;
    image.record.kind = ImageKind::kNamed;
    image.record.path = "[Dynamic code]";
    // The prefix marks a hash of the content, as for a binary that has no build id.
    image.record.identity = "h" + ContentHash(MemorySource(EncodeRecord(function)));
    image.generated = std::make_shared<GeneratedFunctionRecord>(function);
    profile_.images.push_back(std::move(image));
    return entry->second;
  }

  Profile& profile_;
  const std::vector<GeneratedFunctionRecord> functions_;
  std::multimap<PidAndAddress, size_t> by_address_;
  uint64_t largest_bytes_ = 0;
  std::vector<NamedStack> named_;                                // By the stacks that there were at first.
  std::unordered_map<uint32_t, std::vector<size_t>> histories_;  // By anonymous frame.
  std::map<std::pair<size_t, uint64_t>, uint32_t> frames_;       // By function and offset in it.
  std::map<size_t, uint32_t> images_;                            // By function.
  TreeIndex stacks_;
};

}  // namespace

void NameGeneratedCode(Profile& profile, size_t first_sample,
                       std::vector<GeneratedFunctionRecord> functions) {
  if (functions.empty()) return;
  GeneratedCodeNamer namer(profile, std::move(functions));
  for (size_t index = first_sample; index < profile.samples.size(); ++index) {
    Sample& sample = profile.samples[index];
    sample.stack = namer.StackAt(sample.stack, sample.time_ns);
  }
}

}  // namespace xprof
