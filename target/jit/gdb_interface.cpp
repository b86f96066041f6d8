#include "target/jit/gdb_interface.h"

#include <algorithm>

#include "target/base/bytes.h"
#include "target/elf/elf_layout.h"

namespace xprof {
namespace {

// struct jit_descriptor { uint32_t version, action_flag; jit_code_entry *relevant_entry, *first_entry; };
uint64_t JitDescriptorBytes(ElfFormat format) { return 2 * sizeof(uint32_t) + 2 * format.word_bytes(); }

// Zero if the list is empty or cannot be read.
uint64_t ReadFirstEntryAddress(ElfFormat format, const ByteSource& memory, uint64_t descriptor_address) {
  const std::string descriptor = memory.Read(descriptor_address, JitDescriptorBytes(format));
  ByteReader in(descriptor);
  in.Skip(JitDescriptorBytes(format) - format.word_bytes());
  return format.ReadWord(in);
}

// struct jit_code_entry { jit_code_entry *next_entry, *prev_entry; char* symfile_addr; uint64_t symfile_size;
// }; The size is aligned to a word at least. Its first word will do, since the bytes are little-endian.
struct JitCodeEntry {
  uint64_t next_entry = 0;
  uint64_t prev_entry = 0;
  uint64_t symfile_addr = 0;
  uint64_t symfile_size = 0;
};

bool ReadJitCodeEntry(ElfFormat format, const ByteSource& memory, uint64_t address, JitCodeEntry& entry) {
  constexpr uint64_t kFieldCount = 4;
  const std::string bytes = memory.Read(address, kFieldCount * format.word_bytes());
  ByteReader in(bytes);
  entry.next_entry = format.ReadWord(in);
  entry.prev_entry = format.ReadWord(in);
  entry.symfile_addr = format.ReadWord(in);
  entry.symfile_size = format.ReadWord(in);
  return in.ok();
}

uint64_t FindDescriptorInTable(const ByteSource& library, const ElfLayout& layout,
                               const ElfSectionHeader& table) {
  constexpr char kName[] = "__jit_debug_descriptor";
  if (table.sh_link >= layout.sections.size()) return 0;
  const uint64_t names_offset = layout.sections[table.sh_link].header.sh_offset;

  const std::string symbols = library.Read(table.sh_offset, table.sh_size);
  ByteReader in(symbols);
  while (!in.empty()) {
    // The size rules out most symbols, and spares reading all the names.
    const auto symbol = layout.format.Read<ElfSymbol>(in);
    if (symbol.st_size != JitDescriptorBytes(layout.format)) continue;
    const std::string name = library.Read(names_offset + symbol.st_name, sizeof kName);
    if (name == std::string(kName, sizeof kName)) return symbol.st_value;
  }
  return 0;
}

}  // namespace

// It is a local symbol in Intel's runtime, so dlsym inside the app could not find it.
uint64_t FindJitDescriptor(const ByteSource& library) {
  const ElfLayout layout = ReadElfLayout(library);
  for (const ElfSection& section : layout.sections) {
    const bool has_symbols = section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM;
    if (!has_symbols) continue;
    const uint64_t link_address = FindDescriptorInTable(library, layout, section.header);
    if (link_address != 0) return link_address;
  }
  return 0;
}

void ReadJitObjects(const Arch& arch, const ByteSource& memory, uint64_t descriptor_address,
                    const std::function<void(const std::string& object)>& take) {
  // A list that is being changed may have a loop, or a size that is garbage.
  constexpr int kMaxObjects = 10000;
  constexpr uint64_t kMaxObjectBytes = uint64_t{256} << 20;

  const ElfFormat format(arch.elf_class);
  uint64_t address = ReadFirstEntryAddress(format, memory, descriptor_address);
  for (int count = 0; count < kMaxObjects && address != 0; ++count) {
    JitCodeEntry entry;
    if (!ReadJitCodeEntry(format, memory, address, entry)) return;
    take(memory.Read(entry.symfile_addr, std::min(entry.symfile_size, kMaxObjectBytes)));
    address = entry.next_entry;
  }
}

}  // namespace xprof
