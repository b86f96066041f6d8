#include "target/unwind/code_paths.h"

#include <algorithm>

#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

constexpr size_t kMostVisitedInstructions = 6000;
constexpr uint64_t kMostPrologueBytes = 96;
constexpr uint64_t kMostBytesAfterPrologue = 8192;
constexpr int64_t kLargestFrame = INT32_MAX / 2;

bool IsCall(const FrameInstruction& instruction) {
  return instruction.flow == Flow::kCall || instruction.flow == Flow::kIndirectCall;
}

bool IsIndirectJump(const FrameInstruction& instruction) {
  return instruction.flow == Flow::kIndirectJump || instruction.flow == Flow::kLinkageJump;
}

CompactRule DerivedRule(FrameRegister base, int64_t cfa_offset, int64_t return_slot, int64_t fp_slot) {
  if (cfa_offset < 0 || cfa_offset > kLargestFrame) return {};
  for (const int64_t slot : {return_slot, fp_slot}) {
    if (slot > 0 || slot < -kLargestFrame) return {};
  }
  CompactRule rule;
  rule.kind = base == FrameRegister::kSp ? CompactRule::Kind::kFromSp : CompactRule::Kind::kFromFp;
  rule.is_derived = true;
  rule.cfa_offset = static_cast<int32_t>(cfa_offset);
  rule.return_slot = static_cast<int32_t>(return_slot);
  rule.fp_slot = static_cast<int32_t>(fp_slot);
  return rule;
}

bool HasFrameRecord(const FrameState& state) {
  return state.fp().IsAddressFrom(FrameRegister::kSp) && state.fp() == state.saved_fp_at();
}

}  // namespace

CodePaths::CodePaths(UnwindModule& module)
    : module_(module), is_x86_(module.architecture() == Architecture::kX86_64) {}

WaysOut CodePaths::FindWaysOut(CodePlace place) {
  WaysOut ways;
  Path path;
  path.address = place.address;
  Start(path);
  if (place.is_return) {
    pending_.clear();
    PassCall(path);
  }
  while (TakePath(path)) {
    for (FrameInstruction instruction; Visit(path, instruction);) {
      ways.makes_calls |= IsCall(instruction);
      if (instruction.flow == Flow::kReturn) ways.by_return = RuleAtExit(path);
      if (ways.by_return.is_derived) return ways;
      ways.may_go_on |= IsIndirectJump(instruction) && !path.may_have_left_function;
      const bool is_tail_call = instruction.flow == Flow::kLinkageJump ||
                                (instruction.flow == Flow::kIndirectJump && HasDismantledFrame(path.state));
      if (is_tail_call && !ways.by_tail_call.is_derived) ways.by_tail_call = RuleAtExit(path);
      if (!Advance(path, instruction)) break;
    }
  }
  ways.may_go_on |= was_cut_short_;
  return ways;
}

WayIn CodePaths::FindWayIn(uint64_t entry, CodePlace place) {
  WayIn way;
  bool has_switch = false;
  FrameState at_switch;
  Path path;
  path.address = entry;
  Start(path);
  while (TakePath(path)) {
    for (FrameInstruction instruction; Visit(path, instruction);) {
      const bool is_there = place.is_return
                                ? IsCall(instruction) && path.address + instruction.length == place.address
                                : path.address == place.address;
      if (is_there && place.is_return) path.state.Lose(FrameRegister::kLink);
      if (is_there) return Arrive(path.state);
      way.may_exist |= IsIndirectJump(instruction);
      // Without a frame it may as well be a tail call.
      if (IsIndirectJump(instruction) && !path.state.sp().IsFirstValueOf(FrameRegister::kSp)) {
        has_switch = true;
        at_switch = path.state;
      }
      if (!Advance(path, instruction)) break;
    }
  }
  way.may_exist |= was_cut_short_;
  // The parts of a function that only a switch leads to have the frame that the switch has.
  const KnownFunction function = module_.FunctionAround(place.inside());
  if (has_switch && function.is_end_exact && function.range.start == entry) return Arrive(at_switch);
  return way;
}

CompactRule CodePaths::RuleFromPrologue(CodePlace place) {
  constexpr int kMostAttempts = 4;
  const uint64_t gap_start = GapAround(module_.tables(), place.inside()).range.start;
  const uint64_t reach = std::min(place.address - gap_start, kMostBytesAfterPrologue);
  const uint64_t step = is_x86_ ? 1 : 4;
  int attempts = 0;
  for (uint64_t back = step; back <= reach && attempts < kMostAttempts; back += step) {
    uint64_t start = 0;
    const uint64_t address = place.address - back;
    if (!(is_x86_ ? FindX86Prologue(address, start) : FindAarch64Prologue(address, start))) continue;
    ++attempts;
    const CompactRule rule = FindWayIn(start, place).rule;
    // Without a frame pointer, nothing shows that an x86-64 function has not pushed more before.
    if (is_x86_ ? rule.kind == CompactRule::Kind::kFromFp : rule.is_derived) return rule;
  }
  return {};
}

// "push %rbp", and soon after it "mov %rsp, %rbp".
bool CodePaths::FindX86Prologue(uint64_t address, uint64_t& start) {
  constexpr uint8_t kPushRbp = 0x55;
  ByteReader code = CodeAt(address);
  start = address;
  return code.Fixed<uint8_t>() == kPushRbp &&
         SetsFramePointer(address, {address + kMostPrologueBytes, false});
}

// The link register is saved there. The prologue starts where the same run of instructions first lowers sp.
bool CodePaths::FindAarch64Prologue(uint64_t address, uint64_t& start) {
  FrameState saving;
  saving.Apply(DecodeAt(address));
  if (!saving.saved_link_at().IsAddressFrom(FrameRegister::kSp)) return false;
  bool is_found = false;
  for (uint64_t back = 0; back <= kMostPrologueBytes; back += 4) {
    const FrameInstruction instruction = DecodeAt(address - back);
    if (instruction.flow != Flow::kNext) break;
    FrameState state;
    state.Apply(instruction);
    if (state.sp().IsFirstValueOf(FrameRegister::kSp)) continue;
    start = address - back;
    is_found = true;
  }
  return is_found;
}

bool CodePaths::SetsFramePointer(uint64_t entry, CodePlace place) {
  const uint64_t end = std::min(place.address, entry + kMostBytesAfterPrologue);
  for (uint64_t address = entry; address < end;) {
    const FrameInstruction instruction = DecodeAt(address);
    if (instruction.flow == Flow::kInvalid) return false;
    FrameState state;
    state.Apply(instruction);
    if (state.fp().IsAddressFrom(FrameRegister::kSp)) return true;
    address += instruction.length;
  }
  return false;
}

void CodePaths::Start(const Path& path) {
  visited_.Clear();
  was_cut_short_ = false;
  pending_.assign(1, path);
}

bool CodePaths::TakePath(Path& path) {
  if (pending_.empty() || was_cut_short_) return false;
  path = pending_.front();
  pending_.pop_front();
  return true;
}

// False if another path has been there.
bool CodePaths::Visit(const Path& path, FrameInstruction& instruction) {
  was_cut_short_ = visited_.size() >= kMostVisitedInstructions;
  if (was_cut_short_ || path.address == FlatMap<bool>::kEmpty) return false;
  if (!visited_.Insert(path.address).second) return false;
  instruction = DecodeAt(path.address);
  return true;
}

// False when the path ends, or is put off.
bool CodePaths::Advance(Path& path, const FrameInstruction& instruction) {
  path.state.Apply(instruction);
  path.address += instruction.length;
  const SymbolicValue& sp = path.state.sp();
  if (sp.IsAddress() && sp.origin == path.sp_at_call.origin && sp.offset < path.sp_at_call.offset)
    path.may_have_left_function = true;
  const uint64_t target = path.address + static_cast<uint64_t>(instruction.distance);
  switch (instruction.flow) {
    case Flow::kNext:
      return true;
    case Flow::kJump:
      path.address = target;
      return true;
    case Flow::kBranch:
      pending_.push_front(path);
      pending_.front().address = target;
      return true;
    case Flow::kCall:
    case Flow::kIndirectCall:
      PassCall(path);
      return false;
    default:
      return false;
  }
}

// A call may never return, so the paths with the fewest calls go first.
void CodePaths::PassCall(Path& path) {
  const KnownFunction function = module_.FunctionAround(path.address - 1);
  if (path.address == function.range.end) return;
  path.state.Lose(FrameRegister::kLink);
  if (!function.is_end_exact) {
    const SymbolicValue& sp = path.state.sp();
    const bool is_highest = sp.origin != path.sp_at_call.origin || sp.offset > path.sp_at_call.offset;
    if (sp.IsAddress() && is_highest) path.sp_at_call = sp;
    path.may_have_left_function |= DecodeAt(path.address).is_padding;
  }
  pending_.push_back(path);
}

FrameInstruction CodePaths::DecodeAt(uint64_t address) {
  return is_x86_ ? DecodeX86(CodeAt(address)) : DecodeAarch64(CodeAt(address));
}

// Valid until the next call.
ByteReader CodePaths::CodeAt(uint64_t address) {
  constexpr uint64_t kBlockBytes = 2048;
  constexpr uint64_t kBlockAlignment = kBlockBytes / 2;
  const uint64_t inside = address - block_address_;
  const bool may_go_on =
      inside + FrameInstruction::kMostBytes > block_.size() && block_.size() == kBlockBytes;
  if (inside >= block_.size() || may_go_on) {
    block_ = module_.ReadCodeBefore(address, address % kBlockAlignment);
    block_address_ = address - block_.size();
    block_ += module_.ReadCode(address, kBlockBytes - block_.size());
  }
  ByteReader code(block_);
  code.Skip(address - block_address_);
  return code;
}

// At a return or a tail call the registers are the caller's again, so their values are the rule.
CompactRule CodePaths::RuleAtExit(const Path& path) const {
  FrameState state = path.state;
  if (is_x86_) {
    // A function nearly always has a frame while it calls, and the next one returns without removing that.
    const bool is_level_with_call = state.sp() == path.sp_at_call;
    if (path.may_have_left_function && is_level_with_call) return {};
    state.Apply({FrameEffect::Kind::kLoad, FrameRegister::kLink, FrameRegister::kSp, 0});
    state.Apply({FrameEffect::Kind::kMove, FrameRegister::kSp, FrameRegister::kSp, 8});
  }
  if (!state.sp().IsAddress()) return {};
  const FrameRegister base = state.sp().origin;
  const int64_t cfa = state.sp().offset;
  const auto find_slot = [&](const SymbolicValue& value, FrameRegister original, int64_t& slot) {
    if (value.IsFirstValueOf(original)) return true;
    slot = value.offset - cfa;
    return value.IsWordFrom(base) && value.offset >= 0 && slot < 0;
  };
  int64_t return_slot = 0;
  int64_t fp_slot = 0;
  if (!find_slot(state.link(), FrameRegister::kLink, return_slot)) return {};
  if (!find_slot(state.fp(), FrameRegister::kFp, fp_slot)) return {};
  return DerivedRule(base, cfa, return_slot, fp_slot);
}

CompactRule CodePaths::RuleSinceEntry(const FrameState& state) const {
  const int64_t cfa = is_x86_ ? 8 : 0;  // From the stack pointer at the entry.
  int64_t return_slot = is_x86_ ? -8 : 0;
  if (!is_x86_ && !state.link().IsFirstValueOf(FrameRegister::kLink)) {
    if (!state.saved_link_at().IsAddressFrom(FrameRegister::kSp)) return {};
    return_slot = state.saved_link_at().offset - cfa;
  }
  int64_t fp_slot = 0;
  if (!state.fp().IsFirstValueOf(FrameRegister::kFp)) {
    if (!state.saved_fp_at().IsAddressFrom(FrameRegister::kSp)) return {};
    fp_slot = state.saved_fp_at().offset - cfa;
  }
  // The frame pointer holds even where a loop moves the stack pointer.
  if (HasFrameRecord(state))
    return DerivedRule(FrameRegister::kFp, cfa - state.fp().offset, return_slot, fp_slot);
  if (!state.sp().IsAddressFrom(FrameRegister::kSp) || state.sp().offset > 0) return {};
  return DerivedRule(FrameRegister::kSp, cfa - state.sp().offset, return_slot, fp_slot);
}

bool CodePaths::HasDismantledFrame(const FrameState& state) const {
  if (!is_x86_) return state.link().is_loaded;
  return state.sp().IsAddress() && state.sp().offset > 0;
}

WayIn CodePaths::Arrive(const FrameState& state) const {
  WayIn way;
  way.is_found = true;
  way.rule = RuleSinceEntry(state);
  way.has_no_frame = is_x86_ ? state.sp().IsAddressFrom(FrameRegister::kSp) && state.sp().offset >= 0
                             : state.sp().IsAddress() && !state.saved_link_at().IsAddress();
  return way;
}

}  // namespace xprof
