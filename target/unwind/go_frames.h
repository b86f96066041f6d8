// The function table that Go's runtime unwinds by, and that a stripped program keeps too. The layout is that
// of pcHeader and _func in Go's runtime package, since Go 1.18.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"
#include "target/elf/elf_layout.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/go_table_header.h"

namespace xprof {

struct GoFrame {
  enum class Role : uint8_t {
    kNotGo,        // The table does not describe the address.
    kOrdinary,     // Its caller is on the same stack.
    kRoot,         // It has no caller, or none that means anything.
    kInjected,     // A signal handler has made it look called from where the goroutine was.
    kSystemStack,  // It calls Go code on the thread's own stack, from a goroutine.
    kCgoCall,      // It calls C code on the thread's own stack, from a goroutine.
    kCgoCallback,  // It calls from there back onto a goroutine.
    kOtherSwitch,  // It changes stacks, and keeps its frame pointer or stack pointer in a register meanwhile.
  };
  Role role = Role::kNotGo;
  int32_t size_bytes = 0;        // How far the stack pointer is below its value at the entry.
  int32_t first_size_bytes = 0;  // The first such distance that was not zero, on the way to the address.
  uint64_t entry = 0;            // The link-time address of the function.
  size_t name_hash = 0;          // A function and its ABI wrapper have the same name.
  bool is_assembly = false;

  bool is_go() const { return role != Role::kNotGo; }
};

// For a frame that is where the stack pointer says.
CompactRule GoRule(const Arch& arch, const GoFrame& frame);

// It reads from the file for each question, and never changes, so several threads may use it.
class GoFrameTable {
 public:
  // Null unless the binary has such a table. `file` must outlive it.
  static std::unique_ptr<GoFrameTable> Find(const Arch& arch, const ByteSource& file,
                                            const ElfLayout& layout);

  GoFrameTable(const ByteSource& file, const GoTableHeader& header) : file_(file), header_(header) {}

  GoFrame FrameAt(uint64_t link_address) const;

 private:
  struct IndexEntry {
    uint32_t text_offset;    // Of the function's first instruction, from the header's text_start.
    uint32_t record_offset;  // Of its _func, from the start of the index.
  };

  bool FindFunction(uint64_t text_offset, IndexEntry& entry) const;
  IndexEntry EntryAt(uint64_t index) const;
  bool ReadFrameSizes(uint32_t table_offset, uint64_t bytes_from_entry, GoFrame& frame) const;
  std::string ReadUpTo(uint64_t offset_from_header, uint64_t count) const;

  const ByteSource& file_;
  const GoTableHeader header_;
};

}  // namespace xprof
