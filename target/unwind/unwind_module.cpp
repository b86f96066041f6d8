#include "target/unwind/unwind_module.h"

#include <algorithm>
#include <utility>

#include "target/unwind/derived_rules.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxUnwindTableBytes = uint64_t{512} << 20;
constexpr size_t kMaxCachedValues = 150000;
constexpr uint64_t kSectionIsCompressed = 0x800;  // SHF_COMPRESSED, which old C libraries lack.

bool FitsSlot(int64_t offset) { return offset != 0 && offset >= INT32_MIN && offset <= INT32_MAX; }

template <typename Value, typename Compute>
Value Cached(FlatMap<Value>& cache, uint64_t key, const Compute& compute) {
  if (const Value* cached = cache.Find(key)) return *cached;
  const Value value = compute();
  if (cache.size() >= kMaxCachedValues) cache.Clear();
  if (key != FlatMap<Value>::kEmpty) cache.Insert(key).first = value;
  return value;
}

// A map has up to three slots for each entry.
template <typename Value>
size_t CacheBytes(const FlatMap<Value>& cache) {
  return 3 * cache.size() * sizeof(std::pair<uint64_t, Value>);
}

// For files without section headers: the table runs from where .eh_frame_hdr points to its terminator.
void AddTableFromSegment(const ByteSource& file, const ElfLayout& layout, std::vector<CfiTable>& tables) {
  const Elf64_Phdr* segment = layout.FindSegment(PT_GNU_EH_FRAME);
  if (segment == nullptr) return;
  const std::string header = file.Read(segment->p_offset, std::min<uint64_t>(segment->p_filesz, 16));
  ByteReader in(header);
  in.Skip(1);
  const auto encoding = in.Fixed<uint8_t>();
  in.Skip(2);
  const uint64_t address = ReadEncodedPointer(in, encoding, segment->p_vaddr + 4);
  uint64_t offset = 0;
  uint64_t size = 0;
  if (!in.ok() || !layout.AddressToOffset(address, offset, size)) return;
  tables.emplace_back(CfiTable::Flavor::kEhFrame, file.Read(offset, std::min(size, kMaxUnwindTableBytes)),
                      address);
}

// The aarch64 PLT pushes the return address before it enters glibc's lazy binder, whose unwind data has
// that pair above the frame. The caller's stack pointer would then be too low.
bool OmitsPltPair(const CfiRow& row) {
  const RegisterRule& link = row.rules[row.return_register];
  const bool is_from_sp =
      row.cfa_expression.empty() && row.cfa_register == RolesOf(Architecture::kAarch64).sp;
  return is_from_sp && !row.is_signal_frame && link.kind == RegisterRule::Kind::kAtOffset && link.number == 8;
}

void AddPltPair(CfiRow& row) {
  constexpr uint64_t kPairBytes = 16;
  row.cfa_offset = static_cast<int64_t>(static_cast<uint64_t>(row.cfa_offset) + kPairBytes);
  for (RegisterRule& rule : row.rules) {
    if (rule.kind != RegisterRule::Kind::kAtOffset) continue;
    rule.number = static_cast<int64_t>(static_cast<uint64_t>(rule.number) - kPairBytes);
    if (row.cfa_offset == 0) rule = {};  // At its last jump it has taken everything back.
  }
}

}  // namespace

CompactRule Compact(const CfiRow& row, Architecture architecture) {
  using Kind = RegisterRule::Kind;
  const RegisterRoles roles = RolesOf(architecture);
  const RegisterRule& return_rule = row.rules[row.return_register];
  const RegisterRule& fp_rule = row.rules[roles.fp];
  if (return_rule.kind == Kind::kUndefined) return {CompactRule::Kind::kOutermost};

  const auto is_saved = [](const RegisterRule& rule) {
    return rule.kind == Kind::kAtOffset && FitsSlot(rule.number);
  };
  const bool plain_cfa = row.cfa_expression.empty() && (row.cfa_offset == 0 || FitsSlot(row.cfa_offset)) &&
                         (row.cfa_register == roles.sp || row.cfa_register == roles.fp);
  const bool in_link_register =
      architecture == Architecture::kAarch64 && return_rule.kind == Kind::kUnchanged;
  const bool plain_return =
      row.return_register == roles.return_address && (is_saved(return_rule) || in_link_register);
  const bool plain_fp = fp_rule.kind == Kind::kUnchanged || is_saved(fp_rule);
  if (!plain_cfa || !plain_return || !plain_fp || row.is_signal_frame ||
      row.rules[roles.sp].kind != Kind::kUnchanged) {
    return {CompactRule::Kind::kNeedsFullRow};
  }
  CompactRule rule;
  rule.kind = row.cfa_register == roles.sp ? CompactRule::Kind::kFromSp : CompactRule::Kind::kFromFp;
  rule.cfa_offset = static_cast<int32_t>(row.cfa_offset);
  rule.return_slot = static_cast<int32_t>(return_rule.number);
  rule.fp_slot = static_cast<int32_t>(fp_rule.number);
  return rule;
}

std::vector<CfiTable> ReadCfiTables(const ByteSource& file, const ElfLayout& layout) {
  std::vector<CfiTable> tables;
  const auto add_section = [&](const char* name, CfiTable::Flavor flavor) {
    const Elf64_Shdr* section = layout.FindSection(name);
    if (section == nullptr || section->sh_size > kMaxUnwindTableBytes) return false;
    if ((section->sh_flags & kSectionIsCompressed) != 0) return false;
    tables.emplace_back(flavor, file.Read(section->sh_offset, section->sh_size), section->sh_addr);
    return true;
  };
  if (!add_section(".eh_frame", CfiTable::Flavor::kEhFrame)) AddTableFromSegment(file, layout, tables);
  add_section(".debug_frame", CfiTable::Flavor::kDebugFrame);
  return tables;
}

UnwindModule::UnwindModule(Architecture architecture, std::shared_ptr<const ByteSource> file)
    : architecture_(architecture),
      file_(std::move(file)),
      layout_(ReadElfLayout(*file_)),
      tables_(ReadCfiTables(*file_, layout_)),
      go_table_(GoFrameTable::Find(architecture, *file_, layout_)) {}

bool UnwindModule::RowAt(uint64_t address, CfiRow& row) const {
  const auto find_row = [this](uint64_t at, CfiRow& found) {
    return std::any_of(tables_.begin(), tables_.end(),
                       [&](const CfiTable& table) { return table.FindRow(at, found); });
  };
  if (!find_row(address, row)) return false;
  if (architecture_ != Architecture::kAarch64) return true;
  // The lazy binder tells of that pair only from its second instruction on.
  const bool has_no_frame =
      row.cfa_offset == 0 && row.rules[row.return_register].kind == RegisterRule::Kind::kUnchanged;
  CfiRow next;
  if (has_no_frame && find_row(address + 4, next) && next.cfa_offset == 0 && OmitsPltPair(next)) row = next;
  if (OmitsPltPair(row)) AddPltPair(row);
  return true;
}

KnownFunction UnwindModule::FunctionAround(uint64_t address) {
  for (const CfiTable& table : tables_) {
    if (const CfiTable::Entry* entry = table.Find(address)) return {entry->range(), true};
  }
  if (!symbols_) symbols_ = std::make_unique<FunctionSymbols>(*file_, layout_, tables_);
  return symbols_->Around(address);
}

CallSite UnwindModule::CallBefore(uint64_t return_address) {
  return Cached(calls_, return_address, [&] {
    uint64_t last_byte = 0;
    uint64_t available = 0;
    if (!layout_.AddressToOffset(return_address - 1, last_byte, available)) return CallSite();
    return xprof::CallBefore(architecture_, *file_, last_byte + 1);
  });
}

WayIn UnwindModule::WayFrom(uint64_t callee, CodePlace place) {
  const uint64_t key = PairKey(static_cast<uint32_t>(callee),
                               static_cast<uint32_t>(2 * place.address + (place.is_return ? 1 : 0)));
  return Cached(ways_, key, [&] { return CodePaths(*this).FindWayIn(callee, place); });
}

bool UnwindModule::HasSetFramePointer(CodePlace place) {
  return Cached(frame_pointers_, place.inside(), [&] {
    const AddressRange function = FunctionAround(place.inside()).range;
    CodePaths paths(*this);
    if (!function.Contains(place.inside()))
      return paths.RuleFromPrologue(place).kind == CompactRule::Kind::kFromFp;
    return paths.SetsFramePointer(function.start, place);
  });
}

std::string UnwindModule::ReadCode(uint64_t address, uint64_t count) const {
  uint64_t offset = 0;
  uint64_t available = 0;
  if (!layout_.AddressToOffset(address, offset, available)) return {};
  return file_->Read(offset, std::min(count, available));
}

std::string UnwindModule::ReadCodeBefore(uint64_t address, uint64_t count) const {
  for (const Elf64_Phdr& segment : layout_.segments) {
    if (segment.p_type != PT_LOAD || address - 1 - segment.p_vaddr >= segment.p_filesz) continue;
    const uint64_t available = std::min(count, address - segment.p_vaddr);
    return ReadCode(address - available, available);
  }
  return {};
}

size_t UnwindModule::MemoryBytes() const {
  size_t bytes = sizeof *this + layout_.sections.size() * sizeof(ElfSection);
  bytes += CacheBytes(rules_) + CacheBytes(calls_) + CacheBytes(ways_) + CacheBytes(frame_pointers_);
  for (const CfiTable& table : tables_) bytes += table.MemoryBytes();
  if (go_table_) bytes += go_table_->MemoryBytes();
  if (symbols_) bytes += symbols_->MemoryBytes();
  return bytes;
}

CompactRule UnwindModule::ComputeAndCacheRule(uint64_t key) {
  return Cached(rules_, key, [&] {
    const uint64_t past_call = key % 2;
    uint64_t inside = 0;
    if (!layout_.OffsetToAddress(key / 2 - past_call, inside)) return CompactRule();
    return ComputeRule({inside + past_call, past_call != 0});
  });
}

// Go's own table goes first: its .debug_frame knows neither its roots nor where it changes stacks.
CompactRule UnwindModule::ComputeRule(CodePlace place) {
  const GoFrame go_frame = GoFrameAt(place.inside());
  if (go_frame.role != GoFrame::Role::kNotGo) return RuleFromGoTable(place, go_frame);
  CfiRow row;
  if (!RowAt(place.inside(), row)) return DeriveRule(*this, place);
  if (row.is_signal_frame || !IsPlantedAfterFunction(place)) return Compact(row, architecture_);
  return {IsInSignalTrampoline(*this, place) ? CompactRule::Kind::kSignalReturn
                                             : CompactRule::Kind::kPlanted};
}

CompactRule UnwindModule::RuleFromGoTable(CodePlace place, const GoFrame& frame) {
  if (IsInSignalTrampoline(*this, place)) return {CompactRule::Kind::kSignalReturn};
  if (frame.role == GoFrame::Role::kRoot) return {CompactRule::Kind::kOutermost};
  if (frame.role != GoFrame::Role::kOrdinary) return {CompactRule::Kind::kGoRuntime};
  // The table has only a frame's size. Assembly that makes its own frame, as cgo's entry from C does, may
  // keep the link register anywhere in it.
  if (architecture_ == Architecture::kAarch64 && frame.is_assembly) {
    const CompactRule derived = CodePaths(*this).FindWaysOut(place).by_return;
    if (derived.kind == CompactRule::Kind::kFromSp && derived.cfa_offset == frame.size) return derived;
  }
  return GoRule(architecture_, frame);
}

// makecontext starts a stack with the first byte of a function as its return address. The rules for the byte
// before that are another function's.
bool UnwindModule::IsPlantedAfterFunction(CodePlace place) {
  return place.is_return && FunctionAround(place.inside()).range.end == place.address &&
         !CallBefore(place.address).may_be_call();
}

UnwindGap GapAround(const std::vector<CfiTable>& tables, uint64_t link_address) {
  UnwindGap gap;
  gap.range.end = UINT64_MAX;
  for (const CfiTable& table : tables) {
    const size_t before = table.CountUpTo(link_address);
    if (before < table.entries().size())
      gap.range.end = std::min(gap.range.end, table.entries()[before].start);
    if (before == 0) continue;
    const AddressRange previous = table.entries()[before - 1].range();
    gap.previous_function = std::max(gap.previous_function, previous.start);
    gap.range.start = std::max(gap.range.start, previous.end);
  }
  return gap;
}

}  // namespace xprof
