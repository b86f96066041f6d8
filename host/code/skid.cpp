#include "host/code/skid.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace xprof {
namespace {

// Such an instruction may take longer than many rounds of a loop.
bool MayBeSlow(const FunctionFlow& flow, uint32_t index) {
  const MachineInstruction& instruction = flow.instructions()[index];
  return instruction.is_resumable || flow.WorkOf(index).cost != InstructionWork::Cost::kOrdinary;
}

// A loop goes round more often than it is entered, so its header is mostly reached from within.
std::vector<uint32_t> LikelyPredecessors(const AnalyzedFunction& function, uint32_t index) {
  const std::span<const uint32_t> all = function.flow.PredecessorsOf(index);
  std::vector<uint32_t> likely(all.begin(), all.end());
  if (!function.loops.IsHeader(index)) return likely;

  std::erase_if(likely, [&](uint32_t predecessor) {
    return !function.loops.Contains(index, predecessor) && !MayBeSlow(function.flow, predecessor);
  });
  return likely;
}

// Nothing if several may have run last.
std::optional<uint32_t> InstructionBefore(const AnalyzedFunction& function, uint32_t index) {
  const FunctionFlow& flow = function.flow;
  const std::vector<uint32_t> likely = LikelyPredecessors(function, index);
  if (likely.size() != 1) return std::nullopt;

  const MachineInstruction& before = flow.instructions()[likely.front()];
  const bool is_uncertain_jump = before.flow == Flow::kIndirectJump && flow.indirect_jump_count() > 1;
  if (!before.is_decoded || is_uncertain_jump) return std::nullopt;
  return likely.front();
}

// A fused pair finishes as one. If its first half reads memory, that is what it waited for.
bool EndsPairWithLoad(const FunctionFlow& flow, uint32_t first, uint32_t second) {
  return flow.instructions()[second].flow == Flow::kBranch && flow.instructions()[first].fuses_with_branch &&
         flow.WorkOf(first).accesses_memory;
}

// Nothing starts until a fence is done, so the next instruction is late even if it only works on registers.
bool IsDelayedByFence(const FunctionFlow& flow, uint32_t first, uint32_t second) {
  return flow.instructions()[first].is_fence && !flow.WorkOf(second).accesses_memory &&
         !MayBeSlow(flow, second);
}

// In two cases the last instruction to finish only waited for the one before it.
uint32_t CauseOfDelay(const FunctionFlow& flow, uint32_t finished) {
  const std::span<const uint32_t> before = flow.PredecessorsOf(finished);
  if (before.size() != 1) return finished;
  const uint32_t first = before.front();
  return EndsPairWithLoad(flow, first, finished) || IsDelayedByFence(flow, first, finished) ? first
                                                                                            : finished;
}

}  // namespace

uint64_t AddressThatHeldUp(const AnalyzedFunction& function, uint64_t sampled_address) {
  const FunctionFlow& flow = function.flow;
  const std::optional<uint32_t> sampled = flow.IndexAt(sampled_address);
  if (!sampled) return sampled_address;

  const MachineInstruction& instruction = flow.instructions()[*sampled];
  const CodeBlock& part = flow.PartOf(*sampled);
  // A caller's instruction comes before an entry, unless a loop starts right there.
  const bool is_entry = sampled_address == part.address && !function.loops.IsHeader(*sampled);
  if (instruction.address != sampled_address || instruction.is_resumable || is_entry) return sampled_address;

  const std::optional<uint32_t> before = InstructionBefore(function, *sampled);
  if (!before || &flow.PartOf(*before) != &part) return sampled_address;
  return flow.instructions()[CauseOfDelay(flow, *before)].address;
}

}  // namespace xprof
