// What one binary tells about its frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"
#include "target/base/check.h"
#include "target/elf/elf_layout.h"
#include "target/unwind/cfi_table.h"
#include "target/unwind/go_frames.h"

namespace xprof {

// A binary with its unwind tables. Making one reads and indexes them, which takes long for a large file. It
// does not change afterwards, so several threads may share it, each through its own UnwindModule.
class UnwindData {
 public:
  UnwindData(const Arch& arch, std::shared_ptr<const ByteSource> file);

  // Adds a table that the host has found elsewhere. Call it before any UnwindModule has the data.
  void AddDebugFrame(std::string bytes);

  // The row's expressions point into this object.
  XPROF_MUST_USE bool FindRow(uint64_t link_address, CfiRow& row) const;
  // The entry of the function there in the first table that has one, or null.
  const CfiTable::Entry* FindCfiEntry(uint64_t link_address) const;

  // Both give fewer bytes where the segment ends.
  std::string ReadCode(uint64_t link_address, uint64_t count) const;
  std::string ReadCodeBefore(uint64_t link_address, uint64_t count) const;

  const Arch& arch() const { return arch_; }
  const ByteSource& file() const { return *file_; }
  const ElfLayout& layout() const { return layout_; }
  const std::vector<CfiTable>& tables() const { return tables_; }
  // Null unless the binary has Go code.
  const GoFrameTable* go_table() const { return go_table_.get(); }
  // An estimate.
  size_t MemoryBytes() const;

 private:
  bool FindRowAsWritten(uint64_t link_address, CfiRow& row) const;
  void MendLazyBinderRow(uint64_t link_address, CfiRow& row) const;

  const Arch& arch_;
  std::shared_ptr<const ByteSource> file_;
  ElfLayout layout_;
  std::vector<CfiTable> tables_;
  std::unique_ptr<GoFrameTable> go_table_;
};

}  // namespace xprof
