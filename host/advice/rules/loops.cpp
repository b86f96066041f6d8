// Rules on the program's hot innermost loops.
#include <fmt/format.h>

#include <set>

#include "host/advice/rules/places.h"
#include "host/advice/rules/rules.h"

namespace xprof {
namespace {

struct HotLoop {
  LoopInfo loop;
  uint64_t time_ns = 0;
};

// The innermost loops of machine code with at least this much time in their own instructions, by address.
// Only the functions with as much are decoded, and not those that lack optimisation, which is the thing to
// mend first.
std::vector<HotLoop> HotMachineLoops(const TimeUse& use, uint64_t least_ns) {
  const Profile& profile = use.profile;
  const std::vector<uint64_t> function_ns = TimeOfOwnFunctions(use);
  struct Candidate {
    uint64_t time_ns = 0;
    std::set<uint32_t> frames;
  };
  std::map<LoopFinder::Header, Candidate> candidates;
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    if (function_ns[profile.RealFunctionOf(stack)] < least_ns) continue;
    const uint32_t frame = profile.stacks[stack].frame;
    const CodeBlock* block = use.loops.code().BlockOf(profile.frames[frame]);
    if (block == nullptr || !block->unoptimized_by.empty()) continue;
    const std::optional<LoopFinder::Header> header = use.loops.HeaderOf(frame);
    if (!header || header->function->loops.HasInnerLoops(header->instruction)) continue;
    candidates[*header].time_ns += use.cpu_ns[stack];
    candidates[*header].frames.insert(frame);
  }

  std::vector<HotLoop> hot;
  for (const auto& [header, candidate] : candidates) {
    if (candidate.time_ns < least_ns) continue;
    // The finder learns of the loop's calls from the frames that it is asked about.
    uint32_t loop = kOutsideLoops;
    for (const uint32_t frame : candidate.frames) loop = use.loops.LoopOf(frame);
    hot.push_back({.loop = use.loops.loops()[loop], .time_ns = candidate.time_ns});
  }
  std::ranges::sort(hot, {}, [](const HotLoop& one) { return std::pair(one.loop.image, one.loop.address); });
  return hot;
}

// The copies of a loop that was inlined in several places are one thing to change.
std::vector<HotLoop> HotInnermostLoops(const TimeUse& use, uint64_t least_ns) {
  // Looking at still smaller copies would make the summary decode many more functions.
  std::vector<HotLoop> hot;
  for (const HotLoop& copy : HotMachineLoops(use, least_ns / 2)) {
    const auto is_same = [&](const HotLoop& known) {
      return known.loop.name == copy.loop.name &&
             known.loop.statement.back().file == copy.loop.statement.back().file &&
             known.loop.work.vector_bits == copy.loop.work.vector_bits &&
             known.loop.work.vectors == copy.loop.work.vectors;
    };
    const auto known = std::ranges::find_if(hot, is_same);
    if (known == hot.end()) {
      hot.push_back(copy);
    } else {
      known->time_ns += copy.time_ns;
    }
  }
  std::erase_if(hot, [&](const HotLoop& sum) { return sum.time_ns < least_ns; });
  return hot;
}

// Of the machines that can have run the loop, the one with the narrowest vectors. Null if none says.
const StreamRecord* MachineOf(const Profile& profile, const LoopInfo& loop) {
  const StreamRecord* narrowest = nullptr;
  for (const StreamInfo& stream : profile.streams) {
    const StreamRecord& machine = stream.description;
    const bool can_run_it = machine.architecture == profile.images[loop.image].symbols->architecture;
    if (!can_run_it || machine.vector_set.empty()) continue;
    if (narrowest == nullptr || machine.vector_bits < narrowest->vector_bits) narrowest = &machine;
  }
  return narrowest;
}

bool IsInOpenClKernel(const Profile& profile, const LoopInfo& loop) {
  return profile.images[loop.image].symbols->is_kernel_code;
}

std::string TextForScalarLoop(const LoopInfo& loop, const StreamRecord* machine) {
  const LoopWork& work = loop.work;
  std::string text = fmt::format("{} of the {} floating-point operations in a round are scalar",
                                 work.scalar_operations, work.scalar_operations + work.packed_operations);
  if (machine != nullptr) text += fmt::format(", on a CPU with {}-bit vectors", machine->vector_bits);
  if (!loop.SlowedBy().empty()) text += " (" + loop.SlowedBy() + ")";
  return text;
}

std::string NextStepForScalarLoop(const Profile& profile, const LoopInfo& loop) {
  if (IsInOpenClKernel(profile, loop)) {
    return "The runtime did not vectorise it across work-items. Give all of them the same number of rounds, "
           "or use vector types such as float8.";
  }
  std::string step =
      "Build with -O3, and ask the compiler why: -fopt-info-vec-missed for GCC, "
      "-Rpass-analysis=loop-vectorize for Clang. A sum needs -ffast-math, or '#pragma omp simd reduction' "
      "with -fopenmp-simd. Pointers may need restrict.";
  if (!loop.calls.empty()) step += " What it calls must be inlined.";
  if (loop.work.divides_and_roots > 0) step += " A square root needs -fno-math-errno.";
  return step;
}

// Compilers choose 256 bits even on most CPUs that have 512, which are no faster there.
bool CouldBeWider(const LoopWork& work, const StreamRecord& machine) {
  constexpr uint32_t kUsualWideBits = 256;
  const bool has_wide_integers = machine.vector_set != "AVX";
  return work.vectors == LoopWork::Vectors::kFixed && work.vector_bits < kUsualWideBits &&
         machine.vector_bits >= kUsualWideBits && (work.packed_operations > 0 || has_wide_integers);
}

}  // namespace

std::vector<Finding> FindScalarLoops(const TimeUse& use, uint64_t least_ns) {
  std::vector<Finding> findings;
  for (const auto& [loop, time_ns] : HotInnermostLoops(use, least_ns)) {
    const StreamRecord* machine = MachineOf(use.profile, loop);
    const bool lacks_vectors = machine != nullptr && machine->vector_bits == 0;
    if (loop.work.vectors != LoopWork::Vectors::kNone || loop.work.scalar_operations == 0 || lacks_vectors)
      continue;
    findings.push_back({.text = TextForScalarLoop(loop, machine),
                        .time_ns = time_ns,
                        .where = DescribeSite(use.profile, loop.statement.back()),
                        .next_step = NextStepForScalarLoop(use.profile, loop)});
  }
  return findings;
}

std::vector<Finding> FindNarrowVectors(const TimeUse& use, uint64_t least_ns) {
  std::vector<Finding> findings;
  for (const auto& [loop, time_ns] : HotInnermostLoops(use, least_ns)) {
    const StreamRecord* machine = MachineOf(use.profile, loop);
    // An OpenCL runtime builds for the CPU that it runs on, so no flag would help.
    if (machine == nullptr || !CouldBeWider(loop.work, *machine) || IsInOpenClKernel(use.profile, loop))
      continue;
    findings.push_back({.text = fmt::format("the loop uses {} bits of {}, and the CPU has {} bits of {}",
                                            loop.work.vector_bits, loop.work.instruction_set,
                                            machine->vector_bits, machine->vector_set),
                        .time_ns = time_ns,
                        .where = DescribeSite(use.profile, loop.statement.back()),
                        .next_step = "Build for the target's CPU: -O3 -march=native, if you build on it."});
  }
  return findings;
}

}  // namespace xprof
