#include "target/unwind/unwind_module.h"

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

constexpr uint64_t kMaxTableBytes = uint64_t{512} << 20;
constexpr size_t kMaxCachedRules = 150000;
constexpr uint64_t kSectionIsCompressed = 0x800;  // SHF_COMPRESSED, which old C libraries lack.

bool FitsSlot(int64_t offset) { return offset != 0 && offset >= INT32_MIN && offset <= INT32_MAX; }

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
  tables.emplace_back(CfiTable::Flavor::kEhFrame, file.Read(offset, std::min(size, kMaxTableBytes)), address);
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
  return {row.cfa_register == roles.sp ? CompactRule::Kind::kFromSp : CompactRule::Kind::kFromFp,
          static_cast<int32_t>(row.cfa_offset), static_cast<int32_t>(return_rule.number),
          static_cast<int32_t>(fp_rule.number)};
}

std::vector<CfiTable> ReadCfiTables(const ByteSource& file, const ElfLayout& layout) {
  std::vector<CfiTable> tables;
  const auto add_section = [&](const char* name, CfiTable::Flavor flavor) {
    const Elf64_Shdr* section = layout.FindSection(name);
    if (section == nullptr || section->sh_size > kMaxTableBytes) return false;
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
      tables_(ReadCfiTables(*file_, layout_)) {}

bool UnwindModule::RowAt(uint64_t file_offset, CfiRow& row) const {
  uint64_t address = 0;
  return layout_.OffsetToAddress(file_offset, address) &&
         std::any_of(tables_.begin(), tables_.end(),
                     [&](const CfiTable& table) { return table.FindRow(address, row); });
}

CompactRule UnwindModule::ComputeRule(uint64_t file_offset) {
  CfiRow row;
  const CompactRule rule = RowAt(file_offset, row) ? Compact(row, architecture_) : CompactRule();
  if (rules_.size() >= kMaxCachedRules) rules_.Clear();
  if (file_offset != FlatMap<CompactRule>::kEmpty) rules_.Insert(file_offset).first = rule;
  return rule;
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
