#include "host/symbols/elf/function_starts.h"

#include <unordered_set>

#include "target/unwind/address_range.h"
#include "target/unwind/frame_state.h"

namespace xprof {
namespace {

// The cases of a switch follow its indirect jump, so that does not count.
bool MayEndFunction(const FrameInstruction& instruction) {
  const Flow flow = instruction.flow;
  return flow == Flow::kReturn || flow == Flow::kJump || flow == Flow::kLinkageJump || flow == Flow::kTrap;
}

// An instruction at which a function might start.
struct StartCandidate {
  uint64_t address = 0;
  bool is_prologue_after_end = false;
};

}  // namespace

std::vector<uint64_t> FindFunctionStarts(const Arch& arch, uint64_t address, const std::string& code) {
  std::vector<StartCandidate> candidates;
  std::unordered_set<uint64_t> called;
  std::unordered_set<uint64_t> branched_to;
  bool follows_end = false;
  bool may_follow_end = false;  // As after a call that never returns, or a tail call through a register.
  for (uint64_t offset = 0; offset < code.size();) {
    const FrameInstruction instruction = arch.decode(ByteReader(code.data() + offset, code.size() - offset));
    if (follows_end || may_follow_end) {
      candidates.push_back({address + offset, follows_end && MakesRoomOnStack(instruction)});
    }
    offset += instruction.flow == Flow::kInvalid ? arch.instruction_alignment_bytes : instruction.length;

    const uint64_t target = AddOffset(address + offset, instruction.distance);
    if (instruction.flow == Flow::kCall) called.insert(target);
    if (instruction.flow == Flow::kBranch) branched_to.insert(target);
    if (instruction.is_padding) continue;
    follows_end = MayEndFunction(instruction);
    may_follow_end = instruction.is_call() || instruction.is_indirect_jump();
  }

  std::vector<uint64_t> starts{address};
  for (const StartCandidate& candidate : candidates) {
    // A function may put off its prologue until after an early return.
    const bool is_new_prologue = candidate.is_prologue_after_end && !branched_to.contains(candidate.address);
    if (is_new_prologue || called.contains(candidate.address)) starts.push_back(candidate.address);
  }
  return starts;
}

}  // namespace xprof
