// An ELF file put together from what a process has of it in memory. Writable segments read as zeros, so none
// of the app's data leaves it. No system calls.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "drivers/files/elf_placement.h"

namespace xprof {

class RebuiltElf final : public ByteSource {
 public:
  // From the ELF header at `header_address`, if that file has code at `address` in `area`. Null if not, or if
  // it is not loaded yet. It reads from `memory`, which must outlive it.
  static std::unique_ptr<RebuiltElf> From(const ByteSource& memory, uint64_t header_address,
                                          const Mapping& area, uint64_t address);

  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override;

  const Mapping& code() const { return code_; }
  // Memory holds the whole file, with its symbol table. Else the sections are made up from the dynamic ones.
  bool is_whole() const { return is_whole_; }
  // Empty when it has none.
  const std::string& soname() const { return soname_; }
  // Whether `file` is the one that was loaded.
  bool IsLoadedFrom(const ByteSource& file) const;

 private:
  // Bytes of memory if it has an address, else our own, else zeros. Later pieces hide earlier ones.
  struct Piece {
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t address = 0;
    std::string bytes;
  };

  struct DynamicTables {
    uint64_t symbols = 0;  // Link-time addresses.
    uint64_t strings = 0;
    uint64_t string_bytes = 0;
    uint64_t hash = 0;
    uint64_t gnu_hash = 0;
    uint64_t soname = 0;
  };

  RebuiltElf(const ByteSource& memory, ElfLayout layout) : memory_(memory), layout_(std::move(layout)) {}

  bool TakeWhole(uint64_t header_address, const Mapping& area, uint64_t address);
  bool TakeSegments(ElfPlacement placement, const Mapping& area, uint64_t address);
  bool ReadDynamicTables(uint64_t address, DynamicTables& tables) const;
  std::string ReadLinked(uint64_t link_address, uint64_t size) const;
  void TakeSoname(const DynamicTables& tables);
  uint64_t CountSymbols(const DynamicTables& tables) const;
  void AppendSections(const DynamicTables& tables);

  const ByteSource& memory_;
  const ElfLayout layout_;
  ElfPlacement placement_;
  std::vector<Piece> pieces_;
  uint64_t size_ = 0;
  Mapping code_;
  bool is_whole_ = false;
  std::string soname_;
};

}  // namespace xprof
