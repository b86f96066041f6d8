#include "host/query/skid_correction.h"

#include <algorithm>
#include <vector>

#include "host/code/skid.h"
#include "host/model/arithmetic.h"
#include "host/query/profile_code.h"
#include "target/arch/host.h"
#include "target/base/flat_map.h"

namespace xprof {
namespace {

// An emulator takes interrupts only between runs of instructions. Older results know one only by its name.
bool SamplesSkidOn(const StreamRecord& machine) {
  const bool is_emulated = machine.is_emulated || machine.cpu_name.starts_with("QEMU");
  return HostArchNamed(machine.architecture).samples_skid && !is_emulated;
}

bool KnowsHolders(const Profile& profile) {
  const auto has_holder = [](const CodeLocation& location) { return location.held_up_by != 0; };
  return std::ranges::any_of(profile.symbols, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.locations, has_holder);
  });
}

class SkidCorrector {
 public:
  SkidCorrector(Profile& profile, SkidCorrection correction)
      : profile_(profile),
        is_of_instructions_(correction == SkidCorrection::kOfInstructions),
        code_(profile),
        new_frames_(profile.frames.size(), kNotKnownYet) {}

  void Correct(Sample& sample) {
    const StackNode stack = profile_.stacks[sample.stack];
    if (new_frames_[stack.frame] == kNotKnownYet) new_frames_[stack.frame] = FrameToCharge(stack.frame);
    const uint32_t frame = new_frames_[stack.frame];
    if (frame == stack.frame) return;

    // The old stack stays, since it may be the start of others, or have exact samples too.
    uint32_t& new_stack = new_stacks_.Insert(sample.stack).first;
    if (new_stack == kRootStack) {
      new_stack = NextIndex(profile_.stacks);
      profile_.stacks.push_back({.parent = stack.parent, .frame = frame});
    }
    sample.stack = new_stack;
  }

 private:
  static constexpr uint32_t kNotKnownYet = UINT32_MAX;

  uint32_t FrameToCharge(uint32_t index) {
    const FrameInfo frame = profile_.frames[index];
    const ImageSymbols* symbols = profile_.images[frame.image].symbols;
    const CodeLocation* sampled = symbols != nullptr ? symbols->LocationAt(frame.offset) : nullptr;
    if (sampled == nullptr || sampled->held_up_by == frame.offset) return index;
    if (sampled->held_up_by == 0) return is_of_instructions_ ? FrameFromCodeBytes(index) : index;

    const CodeLocation* holder = symbols->LocationAt(sampled->held_up_by);
    if (holder == nullptr || holder->sites.front().function != sampled->sites.front().function) return index;
    const bool has_same_functions =
        std::ranges::equal(holder->sites, sampled->sites, {}, &SourceSite::function, &SourceSite::function);
    if (has_same_functions && !is_of_instructions_) return index;

    std::vector<Site> sites = profile_.SitesOf(frame.image, *holder);
    // The caller may have told which of several folded functions this is.
    sites.front().function = profile_.sites[frame.first_site].function;
    return profile_.AddFrame({.image = frame.image, .offset = holder->offset, .address = holder->address},
                             sites);
  }

  // For code without debug data, generated code and older results. The last two have the line of every
  // instruction, but not what was inlined there, so the sample keeps its functions.
  uint32_t FrameFromCodeBytes(uint32_t index) {
    FrameInfo frame = profile_.frames[index];
    const AnalyzedFunction* function = code_.FunctionOf(frame);
    const uint64_t address =
        function != nullptr ? AddressThatHeldUp(*function, frame.address) : frame.address;
    if (address == frame.address) return index;

    const std::span<const Site> own_sites = profile_.SitesOf(frame);
    std::vector<Site> sites(own_sites.begin(), own_sites.end());
    const LineRow row = code_.BlockOf(frame)->LineAt(address);
    sites.back().file = profile_.images[frame.image].first_file + row.file;
    sites.back().line = row.line;
    frame.offset += address - frame.address;
    frame.address = address;
    return profile_.AddFrame(frame, sites);
  }

  Profile& profile_;
  const bool is_of_instructions_;
  ProfileCode code_;
  std::vector<uint32_t> new_frames_;  // By the frames that there were at first.
  FlatMap<uint32_t> new_stacks_;      // By stack.
};

}  // namespace

void CorrectSkid(Profile& profile, SkidCorrection correction) {
  std::vector<bool> stream_skids;
  stream_skids.reserve(profile.streams.size());
  for (const StreamInfo& stream : profile.streams) stream_skids.push_back(SamplesSkidOn(stream.description));
  if (correction == SkidCorrection::kOff || std::ranges::count(stream_skids, true) == 0) return;

  SkidCorrector corrector(profile, correction);
  for (Sample& sample : profile.samples) {
    const bool skids =
        profile.metrics[sample.metric].HasSkid() && stream_skids[profile.threads[sample.thread].stream];
    if (skids) corrector.Correct(sample);
  }
  profile.ExtendChargedFrames();
}

void MatchSkidKnowledge(Profile& first, Profile& second) {
  if (KnowsHolders(first) == KnowsHolders(second)) return;
  for (Profile* profile : {&first, &second}) {
    for (auto& [identity, symbols] : profile->symbols) {
      for (CodeLocation& location : symbols.locations) location.held_up_by = 0;
    }
  }
}

}  // namespace xprof
