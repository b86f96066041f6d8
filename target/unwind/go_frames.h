// The function table that Go's runtime unwinds by, and that a stripped program keeps too. The layout is that
// of pcHeader and _func in Go's runtime package, since Go 1.18. It is read from the file as it is needed.
#pragma once

#include <cstdint>
#include <memory>

#include "target/base/flat_map.h"
#include "target/elf/elf_layout.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/machine.h"

namespace xprof {

struct GoFrame {
  enum class Role : uint8_t {
    kNotGo,
    kOrdinary,
    kRoot,
    kInjected,     // A signal handler has made it look called from where the goroutine was.
    kSystemStack,  // These two call from a goroutine onto the thread's own stack.
    kCgoCall,
    kCgoCallback,  // This one calls from there back onto a goroutine.
    kOtherSwitch,  // It changes stacks, and keeps its frame pointer meanwhile.
  };
  Role role = Role::kNotGo;
  int32_t size = 0;      // How far the stack pointer is below its value at the entry.
  size_t name_hash = 0;  // A function and its ABI wrapper have the same name.
  bool is_assembly = false;
};

// For a frame that is where the stack pointer says.
CompactRule GoRule(Architecture architecture, const GoFrame& frame);

class GoFrameTable {
 public:
  // Null unless the binary has such a table. `file` must outlive it.
  static std::unique_ptr<GoFrameTable> Find(Architecture architecture, const ByteSource& file,
                                            const ElfLayout& layout);

  struct Header {
    uint32_t magic;
    uint16_t padding;
    uint8_t instruction_bytes;
    uint8_t pointer_bytes;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;
    // These count from the header.
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t values;
    uint64_t functions;
  };

  GoFrameTable(const ByteSource& file, uint64_t file_offset, const Header& header)
      : file_(file), file_offset_(file_offset), header_(header) {}

  GoFrame FrameAt(uint64_t link_address);
  size_t MemoryBytes() const { return 3 * frames_.size() * sizeof(GoFrame); }

 private:
  struct IndexEntry {
    uint32_t start;  // From text_start.
    uint32_t record;
  };

  GoFrame ReadFrame(uint64_t link_address) const;
  IndexEntry EntryAt(uint64_t index) const;
  bool ReadFrameSize(uint32_t table, uint64_t distance_from_entry, int32_t& size) const;
  std::string ReadUpTo(uint64_t from_header, uint64_t count) const;

  const ByteSource& file_;
  const uint64_t file_offset_;
  const Header header_;
  FlatMap<GoFrame> frames_;
};

}  // namespace xprof
