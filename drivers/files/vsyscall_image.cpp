#include "drivers/files/vsyscall_image.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "drivers/files/section_writer.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/record/mapping_paths.h"

namespace xprof {
namespace {

struct PageFunction {
  uint64_t start;  // Offsets in the page.
  uint64_t end;
  const char* name;
};

// A function ends with the first return or jump that no branch before it goes past.
uint64_t EndOfFunction(const Arch& arch, const std::string& code, uint64_t start, uint64_t limit) {
  uint64_t furthest_target = start;
  uint64_t offset = start;
  while (offset < limit) {
    const FrameInstruction instruction = arch.decode(ByteReader(code.data() + offset, limit - offset));
    if (instruction.flow == Flow::kInvalid) return limit;
    offset += instruction.length;

    const bool has_target = instruction.flow == Flow::kBranch || instruction.flow == Flow::kJump;
    if (has_target && instruction.distance > 0) {
      furthest_target = std::max(furthest_target, offset + static_cast<uint64_t>(instruction.distance));
    }
    const bool ends_path = instruction.flow == Flow::kReturn || instruction.flow == Flow::kJump;
    if (ends_path && offset > furthest_target) return offset;
  }
  return limit;
}

std::vector<PageFunction> FindFunctions(const Arch& arch, const std::string& code) {
  std::vector<PageFunction> functions;
  for (const VsyscallPage::Function& function : arch.vsyscall_page.functions) {
    if (!functions.empty()) functions.back().end = function.offset;
    functions.push_back({function.offset, code.size(), function.name});
  }

  // The vDSO calls the helpers too, so their time must not go to the first function.
  const uint64_t helpers_end = functions.front().end;
  const uint64_t helpers_start = EndOfFunction(arch, code, functions.front().start, helpers_end);
  functions.front().end = helpers_start;
  if (helpers_start < helpers_end) {
    functions.push_back({helpers_start, helpers_end, arch.vsyscall_page.helpers_name});
  }
  return functions;
}

// Appends the bytes to the file, and returns the header of a section that holds them.
ElfSectionHeader AppendSection(uint32_t type, const std::string& bytes, std::string& file) {
  ElfSectionHeader section{};
  section.sh_type = type;
  section.sh_offset = file.size();
  section.sh_size = bytes.size();
  section.sh_addralign = 1;
  file += bytes;
  return section;
}

void AppendSymbols(const Arch& arch, const std::vector<PageFunction>& functions, uint32_t text_index,
                   SectionWriter& sections, std::string& file) {
  const ElfFormat format(arch.elf_class);
  std::string names(1, '\0');
  std::string symbols;
  format.Append(symbols, ElfSymbol());
  for (const PageFunction& function : functions) {
    ElfSymbol symbol{};
    symbol.st_name = static_cast<uint32_t>(names.size());
    symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    symbol.st_shndx = static_cast<uint16_t>(text_index);
    symbol.st_value = arch.vsyscall_page.address + function.start;
    symbol.st_size = function.end - function.start;
    format.Append(symbols, symbol);
    names += std::string(function.name) + '\0';
  }

  ElfSectionHeader table = AppendSection(SHT_SYMTAB, symbols, file);
  table.sh_entsize = format.SizeOf<ElfSymbol>();
  table.sh_info = 1;  // The index of the first global symbol.
  table.sh_link = sections.Add(".strtab", AppendSection(SHT_STRTAB, names, file));
  sections.Add(".symtab", table);
}

// Of a file with one segment. SectionWriter fills in the rest.
ElfHeader HeaderOfLibrary(const Arch& arch) {
  const ElfFormat format(arch.elf_class);
  ElfHeader header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = arch.elf_class;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = EV_CURRENT;
  header.e_type = ET_DYN;
  header.e_machine = arch.machines[0].elf_machine;
  header.e_version = EV_CURRENT;
  header.e_ehsize = static_cast<uint16_t>(format.SizeOf<ElfHeader>());
  header.e_phoff = header.e_ehsize;
  header.e_phentsize = static_cast<uint16_t>(format.SizeOf<ElfSegment>());
  header.e_phnum = 1;
  return header;
}

ElfSegment SegmentOfCode(const ElfSectionHeader& text) {
  ElfSegment segment{};
  segment.p_type = PT_LOAD;
  segment.p_flags = PF_R | PF_X;
  segment.p_offset = text.sh_offset;
  segment.p_vaddr = text.sh_addr;
  segment.p_filesz = text.sh_size;
  segment.p_memsz = text.sh_size;
  segment.p_align = 1;
  return segment;
}

}  // namespace

std::string WrapVsyscallPage(const Arch& arch, const std::string& code) {
  const ElfFormat format(arch.elf_class);
  std::string file(kVsyscallFileOffset, '\0');
  SectionWriter sections(format);

  ElfSectionHeader text = AppendSection(SHT_PROGBITS, code, file);
  text.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
  text.sh_addr = arch.vsyscall_page.address;
  const uint32_t text_index = sections.Add(".text", text);
  AppendSymbols(arch, FindFunctions(arch, code), text_index, sections, file);

  while (file.size() % format.word_bytes() != 0) file += '\0';
  ElfHeader header = HeaderOfLibrary(arch);
  file += sections.Finish(file.size(), header);

  std::string headers;
  format.Append(headers, header);
  format.Append(headers, SegmentOfCode(text));
  file.replace(0, headers.size(), headers);
  return file;
}

std::shared_ptr<const ByteSource> CopyOwnVsyscallPage() {
  const VsyscallPage& page = NativeArch().vsyscall_page;
  for (const std::string& line : Split(ReadSmallFile("/proc/self/maps"), '\n')) {
    const bool is_the_page = std::strtoull(line.c_str(), nullptr, /*base=*/16) == page.address;
    if (!is_the_page || !EndsWith(line, kVsyscallPath)) continue;

    // Newer kernels only pretend to run the page, and may forbid reading it. A thread there always stands at
    // the start of a function, where no code is needed to find its caller.
    std::string code(page.size_bytes, '\0');
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is fixed.
    const auto* bytes = reinterpret_cast<const char*>(page.address);
    if (Contains(line, " r-xp ")) code.assign(bytes, page.size_bytes);
    return std::make_shared<MemorySource>(WrapVsyscallPage(NativeArch(), code));
  }
  return nullptr;
}

}  // namespace xprof
