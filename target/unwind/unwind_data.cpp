#include "target/unwind/unwind_data.h"

#include <algorithm>
#include <utility>

#include "target/unwind/cfi_sections.h"

namespace xprof {
namespace {

// Only the lazy binder has its return address above the CFA, as the second word of what the PLT has pushed.
bool OmitsPltPush(const CfiRow& row, const Arch& arch) {
  const bool is_from_sp = row.cfa_expression.empty() && row.cfa_register == arch.roles.sp;
  const RegisterRule& link = row.return_rule();
  const bool is_above_cfa = link.kind == RegisterRule::Kind::kAtOffset && link.number == arch.word_bytes;
  return is_from_sp && is_above_cfa && !row.is_signal_frame;
}

// The sums wrap round, since a damaged table may make them overflow.
int64_t WrappingSum(int64_t offset, int64_t change) {
  return static_cast<int64_t>(AddOffset(static_cast<uint64_t>(offset), change));
}

void MoveCfaAbovePltPush(CfiRow& row, int32_t pushed_bytes) {
  row.cfa_offset = WrappingSum(row.cfa_offset, pushed_bytes);
  for (RegisterRule& rule : row.rules) {
    if (rule.kind != RegisterRule::Kind::kAtOffset) continue;
    rule.number = WrappingSum(rule.number, -pushed_bytes);
    if (row.cfa_offset == 0) rule = {};  // At its last jump the binder has restored every register.
  }
}

}  // namespace

UnwindData::UnwindData(const Arch& arch, std::shared_ptr<const ByteSource> file)
    : arch_(arch),
      file_(std::move(file)),
      layout_(ReadElfLayout(*file_)),
      tables_(ReadCfiTables(*file_, layout_)),
      go_table_(GoFrameTable::Find(arch, *file_, layout_)) {}

void UnwindData::AddDebugFrame(std::string bytes) {
  tables_.emplace_back(CfiTable::Flavor::kDebugFrame, std::move(bytes), /*section_address=*/0,
                       arch_.word_bytes);
}

bool UnwindData::FindRow(uint64_t link_address, CfiRow& row) const {
  if (!FindRowAsWritten(link_address, row)) return false;
  if (arch_.plt.binder_omits_push) MendLazyBinderRow(link_address, row);
  return true;
}

bool UnwindData::FindRowAsWritten(uint64_t link_address, CfiRow& row) const {
  for (const CfiTable& table : tables_) {
    if (table.FindRow(link_address, row)) return true;
  }
  return false;
}

// The PLT pushes the return address before it enters glibc's lazy binder, whose unwind data leaves those
// words out of its frame. The caller's stack pointer would then come out too low.
void UnwindData::MendLazyBinderRow(uint64_t link_address, CfiRow& row) const {
  // The binder's data tells of the return address only from its second instruction on.
  const bool has_no_frame = row.cfa_offset == 0 && row.return_rule().is_unchanged();
  CfiRow next;
  if (has_no_frame && FindRowAsWritten(link_address + arch_.instruction_alignment_bytes, next)) {
    if (next.cfa_offset == 0 && OmitsPltPush(next, arch_)) row = next;
  }
  if (OmitsPltPush(row, arch_)) MoveCfaAbovePltPush(row, arch_.plt.pushed_bytes);
}

const CfiTable::Entry* UnwindData::FindCfiEntry(uint64_t link_address) const {
  for (const CfiTable& table : tables_) {
    if (const CfiTable::Entry* entry = table.Find(link_address)) return entry;
  }
  return nullptr;
}

std::string UnwindData::ReadCode(uint64_t link_address, uint64_t count) const {
  uint64_t file_offset = 0;
  uint64_t available = 0;
  if (!layout_.AddressToOffset(link_address, file_offset, available)) return {};
  return file_->Read(file_offset, std::min(count, available));
}

std::string UnwindData::ReadCodeBefore(uint64_t link_address, uint64_t count) const {
  for (const ElfSegment& segment : layout_.segments) {
    const bool holds_last_byte = link_address - 1 - segment.p_vaddr < segment.p_filesz;
    if (segment.p_type != PT_LOAD || !holds_last_byte) continue;
    const uint64_t available = std::min(count, link_address - segment.p_vaddr);
    return ReadCode(link_address - available, available);
  }
  return {};
}

size_t UnwindData::MemoryBytes() const {
  size_t bytes = sizeof *this + layout_.sections.size() * sizeof(ElfSection);
  for (const CfiTable& table : tables_) bytes += table.MemoryBytes();
  return bytes;
}

}  // namespace xprof
