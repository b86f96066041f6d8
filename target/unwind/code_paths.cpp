#include "target/unwind/code_paths.h"

#include <algorithm>

#include "target/unwind/cfi_sections.h"
#include "target/unwind/frame_state.h"
#include "target/unwind/path_rules.h"
#include "target/unwind/path_search.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

// A compiler mixes other instructions into a prologue, so this is more than the prologue itself takes.
constexpr uint64_t kMostPrologueBytes = 96;
// These bound the time of a search for a prologue.
constexpr uint64_t kMostBytesAfterPrologue = 8192;
constexpr int kMostTriedPrologues = 4;

// An indirect jump is taken for a tail call once the path has removed a frame.
bool IsTailCall(const Arch& arch, const FrameInstruction& instruction, const FrameState& state) {
  if (instruction.flow == Flow::kLinkageJump) return true;
  if (instruction.flow != Flow::kIndirectJump) return false;
  if (arch.has_link_register) return state.link().is_loaded;
  return state.sp().IsAddress() && state.sp().offset > 0;
}

bool IsAtPlace(const PathSearch& search, CodePlace place) {
  const uint64_t link_address = search.path().link_address;
  if (!place.is_return) return link_address == place.link_address;
  return search.instruction().is_call() && link_address + search.instruction().length == place.link_address;
}

WayIn FoundWayIn(const Arch& arch, const FrameState& state) {
  WayIn way;
  way.is_found = true;
  way.rule = RuleAtEndOfPath(arch, state);
  if (arch.has_link_register) {
    way.has_no_frame = state.sp().IsAddress() && !state.saved_link_at().IsAddress();
  } else {
    way.has_no_frame = state.sp().IsAddressFrom(FrameRegister::kSp) && state.sp().offset >= 0;
  }
  return way;
}

}  // namespace

CodePaths::CodePaths(UnwindModule& module) : module_(module), arch_(module.arch()), code_(module.data()) {}

WaysOut CodePaths::FindWaysOut(CodePlace place) {
  WaysOut ways;
  PathSearch search(module_, code_, place);
  while (search.Next()) {
    const FrameInstruction& instruction = search.instruction();
    const CodePath& path = search.path();
    if (instruction.flow == Flow::kReturn) {
      ways.by_return = RuleAtStartOfPath(arch_, path);
      if (ways.by_return.is_derived) return ways;
    }
    if (instruction.is_call()) ways.makes_calls = true;
    if (instruction.is_indirect_jump() && !path.may_have_left_function) ways.may_go_on = true;
    if (!ways.by_tail_call.is_derived && IsTailCall(arch_, instruction, path.state)) {
      ways.by_tail_call = RuleAtStartOfPath(arch_, path);
    }
  }
  if (search.was_cut_short()) ways.may_go_on = true;
  return ways;
}

WayIn CodePaths::FindWayIn(uint64_t entry, CodePlace place) {
  WayIn way;
  WayIn way_to_switch;
  PathSearch search(module_, code_, CodePlace::Exact(entry));
  while (search.Next()) {
    const FrameState& state = search.path().state;
    if (IsAtPlace(search, place)) {
      FrameState at_place = state;
      if (place.is_return) at_place.PassCall();
      return FoundWayIn(arch_, at_place);
    }
    if (!search.instruction().is_indirect_jump()) continue;

    way.may_exist = true;
    // Without a frame the jump may as well be a tail call.
    if (!state.sp().IsFirstValueOf(FrameRegister::kSp)) way_to_switch = FoundWayIn(arch_, state);
  }
  if (search.was_cut_short()) way.may_exist = true;

  // The parts of a function that only a switch leads to have the frame that the switch has.
  const KnownFunction function = module_.FunctionAround(place.inside());
  const bool is_in_same_function = function.is_end_exact && function.range.start == entry;
  return way_to_switch.is_found && is_in_same_function ? way_to_switch : way;
}

CompactRule CodePaths::RuleFromPrologue(CodePlace place) {
  const uint64_t most_bytes_back = MostBytesToPrologue(place);
  const uint64_t step = arch_.instruction_alignment_bytes;

  int tried = 0;
  for (uint64_t back = step; back <= most_bytes_back && tried < kMostTriedPrologues; back += step) {
    uint64_t start = 0;
    if (!FindPrologue(place.link_address - back, start)) continue;
    ++tried;

    // Where calls push the return address, the function may have pushed more before this prologue. Only a
    // rule from the frame pointer is safe from that.
    const CompactRule rule = FindWayIn(start, place).rule;
    const bool is_safe = arch_.has_link_register || rule.kind == CompactRule::Kind::kFromFp;
    if (rule.is_derived && is_safe) return rule;
  }
  return {};
}

// Code in the middle of a function may follow a return and push too. But it starts with the stack aligned,
// while a function starts with it off by the return address. Only one of the two can be aligned at the call.
CompactRule CodePaths::RuleFromStartAfterReturn(CodePlace place) {
  if (arch_.has_link_register || !place.is_return) return {};
  const uint64_t most_bytes_back = MostBytesToPrologue(place);

  int tried = 0;
  for (uint64_t back = 1; back < most_bytes_back && tried < kMostTriedPrologues; ++back) {
    const uint64_t start = place.link_address - back;
    const FrameInstruction before = code_.DecodeAt(start - 1);
    if (before.flow != Flow::kReturn || before.length != 1) continue;
    if (!MakesRoomOnStack(code_.DecodeAt(start))) continue;
    ++tried;

    const CompactRule rule = FindWayIn(start, place).rule;
    const bool is_aligned = static_cast<uint32_t>(rule.cfa_offset) % arch_.stack_alignment_bytes == 0;
    if (rule.kind == CompactRule::Kind::kFromSp && is_aligned) return rule;
  }
  return {};
}

uint64_t CodePaths::MostBytesToPrologue(CodePlace place) const {
  const uint64_t gap_start = GapAround(module_.data().tables(), place.inside()).range.start;
  return std::min(place.link_address - gap_start, kMostBytesAfterPrologue);
}

bool CodePaths::SetsFramePointer(AddressRange instructions) {
  const uint64_t end = std::min(instructions.end, instructions.start + kMostBytesAfterPrologue);
  uint64_t link_address = instructions.start;
  while (link_address < end) {
    const FrameInstruction instruction = code_.DecodeAt(link_address);
    if (instruction.flow == Flow::kInvalid) return false;
    if (StateAfter(instruction).fp().IsAddressFrom(FrameRegister::kSp)) return true;
    link_address += instruction.length;
  }
  return false;
}

// A prologue is known by the instruction that saves the link register. Without that register, it is known by
// a push of the frame pointer that is soon followed by setting it.
bool CodePaths::FindPrologue(uint64_t link_address, uint64_t& start) {
  if (arch_.has_link_register) return FindStartOfLinkSaving(link_address, start);

  start = link_address;
  return code_.HasCodeAt(link_address, arch_.push_frame_pointer) &&
         SetsFramePointer({link_address, link_address + kMostPrologueBytes});
}

// The prologue starts at the first instruction of the same straight run that moves the stack pointer.
bool CodePaths::FindStartOfLinkSaving(uint64_t link_address, uint64_t& start) {
  const FrameState after_saving = StateAfter(code_.DecodeAt(link_address));
  if (!after_saving.saved_link_at().IsAddressFrom(FrameRegister::kSp)) return false;

  bool is_found = false;
  for (uint64_t back = 0; back <= kMostPrologueBytes; back += arch_.instruction_alignment_bytes) {
    const uint64_t candidate = link_address - back;
    if (StateAfter(code_.DecodeAt(candidate)).sp().IsFirstValueOf(FrameRegister::kSp)) continue;
    if (!IsStraightRun({candidate, link_address})) continue;
    start = candidate;
    is_found = true;
  }
  return is_found;
}

// Where instructions vary in length, a run from the middle of one seldom arrives just at the end.
bool CodePaths::IsStraightRun(AddressRange instructions) {
  uint64_t link_address = instructions.start;
  while (link_address < instructions.end) {
    const FrameInstruction instruction = code_.DecodeAt(link_address);
    if (instruction.flow != Flow::kNext) return false;
    link_address += instruction.length;
  }
  return link_address == instructions.end;
}

}  // namespace xprof
