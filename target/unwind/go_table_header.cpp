#include "target/unwind/go_table_header.h"

#include <algorithm>
#include <string>

#include "target/base/bytes.h"

namespace xprof {
namespace {

// The start of the runtime's pcHeader. Eight words follow.
struct PcHeaderStart {
  uint32_t magic;
  uint16_t padding;
  uint8_t pc_quantum;
  uint8_t pointer_bytes;
};
constexpr uint64_t kPcHeaderWords = 8;

// `bytes_left` is how much of the section there is from `in` on.
bool ReadPcHeader(const Arch& arch, ElfFormat format, ByteReader in, uint64_t bytes_left,
                  GoTableHeader& header) {
  const auto start = in.Fixed<PcHeaderStart>();
  const bool has_magic = (start.magic == kGo118Magic || start.magic == kGo120Magic) && start.padding == 0;
  const bool has_quantum =
      start.pc_quantum == arch.go.pc_quantum || start.pc_quantum == arch.instruction_alignment_bytes;
  const bool is_for_arch = has_quantum && start.pointer_bytes == arch.word_bytes;
  if (!has_magic || !is_for_arch) return false;

  header.magic = start.magic;
  header.pc_quantum = start.pc_quantum;
  header.function_count = format.ReadWord(in);
  in.Skip(format.word_bytes());  // The number of files.
  header.text_start = format.ReadWord(in);
  header.names_offset = format.ReadWord(in);
  in.Skip(format.word_bytes());  // The offset of the compilation units.
  in.Skip(format.word_bytes());  // The offset of the files.
  header.values_offset = format.ReadWord(in);
  header.functions_offset = format.ReadWord(in);

  const bool is_in_order =
      header.names_offset < header.values_offset && header.values_offset < header.functions_offset;
  return is_in_order && header.functions_offset < bytes_left && header.function_count < bytes_left;
}

// A C linker merges the table of a position-independent program into other data.
const ElfSectionHeader* SectionWithGoTable(const ElfLayout& layout) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const ElfSectionHeader* section = layout.FindSection(name)) return section;
  }
  return layout.FindSection(".go.buildinfo") != nullptr ? layout.FindSection(".data.rel.ro") : nullptr;
}

bool FindPcHeader(const Arch& arch, const ByteSource& file, ElfFormat format, const ElfSectionHeader& section,
                  GoTableHeader& header) {
  constexpr uint64_t kBlockBytes = 64 << 10;
  const uint64_t header_bytes = sizeof(PcHeaderStart) + kPcHeaderWords * format.word_bytes();

  for (uint64_t done = 0; done < section.sh_size; done += kBlockBytes) {
    // The blocks overlap, so that one of them holds the whole header.
    const uint64_t bytes_left = section.sh_size - done;
    const std::string block =
        file.Read(section.sh_offset + done, std::min(kBlockBytes + header_bytes, bytes_left));
    if (block.empty()) return false;

    for (size_t offset = 0; offset + header_bytes <= block.size(); offset += format.word_bytes()) {
      const ByteReader in(block.data() + offset, header_bytes);
      if (!ReadPcHeader(arch, format, in, bytes_left - offset, header)) continue;
      header.file_offset = section.sh_offset + done + offset;
      return true;
    }
  }
  return false;
}

// Since Go 1.26 only the runtime's moduledata tells where the code starts. That structure is known by its
// first two words, which point to the table and to its names.
class GoTextStartSearch {
 public:
  GoTextStartSearch(const ByteSource& file, const ElfLayout& layout, uint64_t table_address,
                    uint64_t names_address)
      : file_(file), layout_(layout), table_address_(table_address), names_address_(names_address) {}

  // Zero if it is not found.
  uint64_t Run() {
    for (const ElfSection& section : layout_.sections) {
      const bool may_hold_module = section.name == ".go.module" || section.name == ".noptrdata";
      // lld writes such pointers into relocations alone.
      if (may_hold_module || section.header.sh_type == SHT_RELA) SearchSection(section.header);
      if (text_start_ != 0) break;
    }
    return text_start_;
  }

 private:
  void SearchSection(const ElfSectionHeader& section) {
    constexpr uint64_t kEntriesPerBlock = 4096;
    const ElfFormat format = layout_.format;
    const bool has_relocations = section.sh_type == SHT_RELA;
    const uint64_t entry_bytes = has_relocations ? format.SizeOf<ElfRelocation>() : format.word_bytes();
    const uint64_t block_bytes = kEntriesPerBlock * entry_bytes;

    for (uint64_t done = 0; done < section.sh_size && text_start_ == 0; done += block_bytes) {
      const std::string block =
          file_.Read(section.sh_offset + done, std::min(block_bytes, section.sh_size - done));
      if (block.empty()) return;

      ByteReader in(block);
      while (in.remaining() >= entry_bytes && text_start_ == 0) {
        if (has_relocations) {
          const auto relocation = format.Read<ElfRelocation>(in);
          NotePointer(relocation.r_offset, static_cast<uint64_t>(relocation.r_addend));
        } else {
          const uint64_t link_address = section.sh_addr + done + (block.size() - in.remaining());
          NotePointer(link_address, format.ReadWord(in));
        }
      }
    }
  }

  void NotePointer(uint64_t link_address, uint64_t pointer) {
    constexpr uint64_t kWordsBeforeText = 22;
    const uint64_t word_bytes = layout_.format.word_bytes();
    if (pointer == table_address_) candidate_ = link_address;
    if (pointer == names_address_ && link_address == candidate_ + word_bytes) module_ = candidate_;
    if (module_ != 0 && link_address == module_ + kWordsBeforeText * word_bytes) text_start_ = pointer;
  }

  const ByteSource& file_;
  const ElfLayout& layout_;
  const uint64_t table_address_;
  const uint64_t names_address_;
  uint64_t candidate_ = 0;  // Where the latest pointer to the table is.
  uint64_t module_ = 0;     // Where the moduledata is.
  uint64_t text_start_ = 0;
};

}  // namespace

bool FindGoTableHeader(const Arch& arch, const ByteSource& file, const ElfLayout& layout,
                       GoTableHeader& header) {
  const ElfSectionHeader* section = SectionWithGoTable(layout);
  if (section == nullptr || !FindPcHeader(arch, file, layout.format, *section, header)) return false;
  if (header.text_start != 0) return true;

  const uint64_t table_address = section->sh_addr + (header.file_offset - section->sh_offset);
  header.text_start =
      GoTextStartSearch(file, layout, table_address, table_address + header.names_offset).Run();
  return header.text_start != 0;
}

}  // namespace xprof
