#include "target/unwind/unwind_module.h"

#include <string>
#include <utility>

#include "target/unwind/derived_rules.h"
#include "target/unwind/frame_state.h"

namespace xprof {
namespace {

// These keep each cache to some megabytes. Go's frames are asked for only when a rule is computed, and in
// unusual steps.
constexpr size_t kMostCachedValues = 150000;
constexpr size_t kMostCachedGoFrames = 20000;

}  // namespace

UnwindModule::UnwindModule(std::shared_ptr<const UnwindData> data)
    : data_(std::move(data)),
      rules_(kMostCachedValues),
      calls_(kMostCachedValues),
      ways_(kMostCachedValues),
      frame_pointers_(kMostCachedValues),
      go_frames_(kMostCachedGoFrames) {}

UnwindModule::UnwindModule(const Arch& arch, std::shared_ptr<const ByteSource> file)
    : UnwindModule(std::make_shared<UnwindData>(arch, std::move(file))) {}

GoFrame UnwindModule::GoFrameAt(uint64_t link_address) {
  const GoFrameTable* table = data_->go_table();
  if (table == nullptr) return {};
  return go_frames_.FindOrCompute(link_address, [&] { return table->FrameAt(link_address); });
}

KnownFunction UnwindModule::FunctionAround(uint64_t link_address) {
  if (const CfiTable::Entry* entry = data_->FindCfiEntry(link_address)) {
    return {entry->range(), /*is_end_exact=*/true};
  }
  if (!symbols_) symbols_ = std::make_unique<FunctionSymbols>(*data_);
  return symbols_->Around(link_address);
}

CallSite UnwindModule::CallBefore(uint64_t link_address) {
  return calls_.FindOrCompute(link_address, [&] {
    uint64_t last_byte_offset = 0;
    uint64_t available = 0;
    if (!layout().AddressToOffset(link_address - 1, last_byte_offset, available)) return CallSite();
    return arch().call_before(data_->file(), last_byte_offset + 1);
  });
}

WayIn UnwindModule::WayFrom(uint64_t callee_link_address, CodePlace place) {
  // The low bits are enough to tell apart the addresses of a binary with under 2 GiB of code.
  const uint64_t place_key = 2 * place.link_address + (place.is_return ? 1 : 0);
  const uint64_t key = PairKey(static_cast<uint32_t>(callee_link_address), static_cast<uint32_t>(place_key));
  return ways_.FindOrCompute(key, [&] { return CodePaths(*this).FindWayIn(callee_link_address, place); });
}

bool UnwindModule::HasSetFramePointer(CodePlace place) {
  return frame_pointers_.FindOrCompute(place.inside(), [&] {
    const AddressRange function = FunctionAround(place.inside()).range;
    CodePaths paths(*this);
    if (function.Contains(place.inside()))
      return paths.SetsFramePointer({function.start, place.link_address});
    return paths.RuleFromPrologue(place).kind == CompactRule::Kind::kFromFp;
  });
}

size_t UnwindModule::CacheBytes() const {
  size_t bytes = sizeof *this + rules_.MemoryBytes() + calls_.MemoryBytes() + ways_.MemoryBytes();
  bytes += frame_pointers_.MemoryBytes() + go_frames_.MemoryBytes();
  if (symbols_) bytes += symbols_->MemoryBytes();
  return bytes;
}

CompactRule UnwindModule::ComputeAndCacheRule(uint64_t key) {
  return rules_.FindOrCompute(key, [&] {
    // A return address may lie just past its segment, so the last byte of the call is looked up.
    const bool is_return = key % 2 != 0;
    const uint64_t bytes_past_inside = is_return ? 1 : 0;
    uint64_t inside = 0;
    if (!layout().OffsetToAddress(key / 2 - bytes_past_inside, inside)) return CompactRule();
    return ComputeRule({inside + bytes_past_inside, is_return});
  });
}

// The sources of rules, from the best to the worst. Another kind of unwind table would be added here: behind
// the cache, it costs a walk nothing.
CompactRule UnwindModule::ComputeRule(CodePlace place) {
  // Go's .debug_frame knows neither the runtime's roots nor where it changes stacks, but its own table does.
  const GoFrame go_frame = GoFrameAt(place.inside());
  if (go_frame.is_go()) return RuleFromGoTable(place, go_frame);

  CfiRow row;
  if (!data_->FindRow(place.inside(), row)) return DeriveRule(*this, place);
  const CompactRule rule = RuleFromRow(place, row);
  return IsAsJustCalled(rule, arch()) ? RuleDespiteEmptyEntry(place, rule) : rule;
}

// Assembly may have an entry of unwind data that says nothing, as glibc's lazy binder has on RISC-V. That
// shows when the first instruction makes a frame, and the data takes no notice.
CompactRule UnwindModule::RuleDespiteEmptyEntry(CodePlace place, const CompactRule& by_entry) {
  const uint64_t start = FunctionAround(place.inside()).range.start;
  if (place.link_address == start) return by_entry;
  const std::string code = data_->ReadCode(start, FrameInstruction::kMostBytes);
  const FrameInstruction first = arch().decode(ByteReader(code));
  if (!MakesRoomOnStack(first)) return by_entry;

  CfiRow row;
  if (!data_->FindRow(start + first.length, row) || !IsAsJustCalled(Compact(row, arch()), arch()))
    return by_entry;
  const CompactRule derived = WayFrom(start, place).rule;
  return derived.is_derived ? derived : by_entry;
}

CompactRule UnwindModule::RuleFromGoTable(CodePlace place, const GoFrame& frame) {
  if (IsInSignalTrampoline(*data_, place)) return {CompactRule::Kind::kSignalReturn};
  if (frame.role == GoFrame::Role::kRoot) return {CompactRule::Kind::kOutermost};
  if (frame.role != GoFrame::Role::kOrdinary) return RuleInGoRuntime(place, frame);

  // The table has only a frame's size. Assembly that makes its own frame, as cgo's entry from C does, may
  // keep the link register anywhere in it.
  if (arch().has_link_register && frame.is_assembly) {
    const CompactRule derived = CodePaths(*this).FindWaysOut(place).by_return;
    if (derived.kind == CompactRule::Kind::kFromSp && derived.cfa_offset == frame.size_bytes) return derived;
  }
  return GoRule(arch(), frame);
}

// Once a function is back on its first stack, the table may still count the room that it took on the other.
// Without a frame pointer, only the way to its return then tells where the frame is.
CompactRule UnwindModule::RuleInGoRuntime(CodePlace place, const GoFrame& frame) {
  if (!arch().go.has_frame_pointers() && frame.role != GoFrame::Role::kInjected) {
    const CompactRule derived = CodePaths(*this).FindWaysOut(place).by_return;
    if (derived.kind == CompactRule::Kind::kFromSp) return derived;
  }
  return {CompactRule::Kind::kGoRuntime};
}

// makecontext and the kernel both give a function the first byte of other code as its return address. The row
// for the byte before that belongs to whatever function happens to end there.
CompactRule UnwindModule::RuleFromRow(CodePlace place, const CfiRow& row) {
  // A vDSO may mark its trampoline as a signal frame, and yet not say where the registers are.
  const bool is_empty_signal_frame = row.is_signal_frame && row.return_rule().is_unchanged();
  if (is_empty_signal_frame && IsInSignalTrampoline(*data_, place)) return {CompactRule::Kind::kSignalReturn};
  if (row.is_signal_frame || !place.is_return) return Compact(row, arch());

  const bool is_past_function = FunctionAround(place.inside()).range.end == place.link_address;
  if (!is_past_function || CallBefore(place.link_address).may_be_call()) return Compact(row, arch());
  if (IsInSignalTrampoline(*data_, place)) return {CompactRule::Kind::kSignalReturn};
  return {CompactRule::Kind::kFibreStart};
}

}  // namespace xprof
