// What one binary tells about its frames, with caches in front of it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "target/base/byte_source.h"
#include "target/base/flat_map.h"
#include "target/elf/elf_layout.h"
#include "target/unwind/call_site.h"
#include "target/unwind/cfi_table.h"
#include "target/unwind/code_map.h"
#include "target/unwind/code_paths.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/function_symbols.h"
#include "target/unwind/go_frames.h"

namespace xprof {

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

  // For a thread that is about to run the instruction there.
  CompactRule RuleAt(uint64_t file_offset) { return CachedRule(2 * file_offset); }
  // For one that will return there.
  CompactRule RuleAtReturn(uint64_t file_offset) { return CachedRule(2 * file_offset + 1); }

  // The rest takes link-time addresses.
  bool RowAt(uint64_t address, CfiRow& row) const;
  GoFrame GoFrameAt(uint64_t address) { return go_table_ ? go_table_->FrameAt(address) : GoFrame(); }
  KnownFunction FunctionAround(uint64_t address);
  CallSite CallBefore(uint64_t return_address);
  // How a call of `callee` can get to `place` without a further call.
  WayIn WayFrom(uint64_t callee, CodePlace place);
  // Whether the function has made the frame pointer its own by then.
  bool HasSetFramePointer(CodePlace place);
  // Both give less where the segment ends.
  std::string ReadCode(uint64_t address, uint64_t count) const;
  std::string ReadCodeBefore(uint64_t address, uint64_t count) const;

  Architecture architecture() const { return architecture_; }
  const std::vector<CfiTable>& tables() const { return tables_; }
  const ElfLayout& layout() const { return layout_; }
  const ByteSource& file() const { return *file_; }
  // An estimate.
  size_t MemoryBytes() const;

 private:
  // The key is twice the file offset, plus one for a return address.
  CompactRule CachedRule(uint64_t key) {
    const CompactRule* cached = rules_.Find(key);
    return cached != nullptr ? *cached : ComputeAndCacheRule(key);
  }
  CompactRule ComputeAndCacheRule(uint64_t key);
  CompactRule ComputeRule(CodePlace place);
  CompactRule RuleFromGoTable(CodePlace place, const GoFrame& frame);
  bool IsPlantedAfterFunction(CodePlace place);

  Architecture architecture_;
  std::shared_ptr<const ByteSource> file_;
  ElfLayout layout_;
  std::vector<CfiTable> tables_;
  std::unique_ptr<GoFrameTable> go_table_;
  std::unique_ptr<FunctionSymbols> symbols_;  // Read when code without unwind data is first met.
  FlatMap<CompactRule> rules_;
  FlatMap<CallSite> calls_;
  FlatMap<WayIn> ways_;
  FlatMap<bool> frame_pointers_;
};

}  // namespace xprof
