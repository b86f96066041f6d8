// The unwind data of one binary, with a cache of compact rules in front of it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "target/protocol/byte_source.h"
#include "target/protocol/elf_layout.h"
#include "target/protocol/flat_map.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

// Nearly every row reduces to this: CFA = sp or fp + offset, with two slots relative to the CFA.
struct CompactRule {
  enum class Kind : uint8_t { kFromSp, kFromFp, kOutermost, kNeedsFullRow, kMissing };
  Kind kind = Kind::kMissing;
  int32_t cfa_offset = 0;
  int32_t return_slot = 0;  // Zero: still in the link register.
  int32_t fp_slot = 0;      // Zero: unchanged.
};

CompactRule Compact(const CfiRow& row, Architecture architecture);

// The tables that a binary carries, .eh_frame first.
std::vector<CfiTable> ReadCfiTables(const ByteSource& file, const ElfLayout& layout);

// The stretch without unwind data around a link-time address, and where the function before it starts.
struct UnwindGap {
  uint64_t previous_function = 0;
  AddressRange range;
};
UnwindGap GapAround(const std::vector<CfiTable>& tables, uint64_t link_address);

class UnwindModule {
 public:
  UnwindModule(Architecture architecture, std::shared_ptr<const ByteSource> file);

  // Before any rule is asked for.
  void AddDebugFrame(std::string bytes) {
    tables_.emplace_back(CfiTable::Flavor::kDebugFrame, std::move(bytes), 0);
  }

  CompactRule RuleAt(uint64_t file_offset) {
    const CompactRule* cached = rules_.Find(file_offset);
    return cached != nullptr ? *cached : ComputeRule(file_offset);
  }
  bool RowAt(uint64_t file_offset, CfiRow& row) const;

  const std::vector<CfiTable>& tables() const { return tables_; }
  const ElfLayout& layout() const { return layout_; }
  const ByteSource& file() const { return *file_; }

 private:
  CompactRule ComputeRule(uint64_t file_offset);

  Architecture architecture_;
  std::shared_ptr<const ByteSource> file_;
  ElfLayout layout_;
  std::vector<CfiTable> tables_;
  FlatMap<CompactRule> rules_;
};

}  // namespace xprof
