// An ELF file put together from what a process has of it in memory. No system calls.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "drivers/files/dynamic_tables.h"
#include "drivers/files/elf_placement.h"

namespace xprof {

// It copies nothing, but reads the memory whenever it is read. Writable segments read as zeros, so none of
// the app's data leaves the process.
class RebuiltElf final : public ByteSource {
 public:
  // From the ELF header at `header_address`, if that file has code at `address` in `area`. Null if not, or if
  // it is not loaded yet. `memory` must outlive the result.
  static std::unique_ptr<RebuiltElf> From(const ByteSource& memory, uint64_t header_address,
                                          const Mapping& area, uint64_t address);

  uint64_t size() const override { return size_; }
  bool ReadAt(uint64_t offset, void* data, size_t count) const override;

  // The part of the area that holds the code, with its offset in this file.
  const Mapping& code() const { return code_; }
  // Whether memory holds the whole file, with its symbol table. If not, the sections are made up from the
  // dynamic ones.
  bool is_whole() const { return is_whole_; }
  // Empty when it has none.
  const std::string& soname() const { return soname_; }
  // Whether `file` is the one that was loaded.
  bool IsLoadedFrom(const ByteSource& file) const;

 private:
  // A stretch of the file. Later pieces hide earlier ones, and what none covers reads as zeros.
  struct Piece {
    enum class Source : uint8_t { kZeros, kMemory, kOwnBytes };

    Source source = Source::kZeros;
    uint64_t file_offset = 0;
    uint64_t size = 0;
    uint64_t address = 0;  // For kMemory.
    std::string bytes;     // For kOwnBytes.
  };

  RebuiltElf(const ByteSource& memory, ElfLayout layout) : memory_(memory), layout_(std::move(layout)) {}

  bool TakeWhole(uint64_t header_address, const Mapping& area, uint64_t address);
  bool IsLoadedOverItself(uint64_t header_address, const Mapping& area) const;
  bool TakeSegments(ElfPlacement placement, const Mapping& area, uint64_t address);
  void AddSections(const DynamicTables& tables);

  Piece& AddPiece(Piece::Source source, uint64_t file_offset, uint64_t size);
  void AddMemory(uint64_t file_offset, uint64_t size, uint64_t address);
  void AddOwnBytes(uint64_t file_offset, const std::string& bytes);

  const ElfSegment& first_segment() const { return *layout_.FindSegment(PT_LOAD); }
  DynamicTableReader DynamicReader() const { return {memory_, layout_, placement_}; }

  const ByteSource& memory_;
  const ElfLayout layout_;  // It has a loadable segment.
  ElfPlacement placement_;
  std::vector<Piece> pieces_;
  uint64_t size_ = 0;
  Mapping code_;
  bool is_whole_ = false;
  std::string soname_;
};

}  // namespace xprof
