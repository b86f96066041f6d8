// A tiny x86-64 program with unwind data, and stacks of it. Its file offsets are its ELF addresses.
#pragma once

#include <elf.h>

#include <cstdint>
#include <initializer_list>
#include <string>

#include "target/base/bytes.h"

namespace xprof::small_program {

// Each function is 16 nops. The first two keep only their return address on the stack, and the third has no
// caller. The fourth has no unwind data.
constexpr uint64_t kFunctionBytes = 16;
constexpr uint64_t kLeaf = 0x100;
constexpr uint64_t kCaller = 0x110;
constexpr uint64_t kStart = 0x120;
constexpr uint64_t kUndescribed = 0x130;
constexpr uint64_t kCodeEnd = 0x140;
constexpr uint64_t kFileBytes = 0x1000;
// Where the unwind data starts in the file.
constexpr uint64_t kUnwindData = kCodeEnd;

inline std::string Bytes(std::initializer_list<uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

inline std::string WithLength(const std::string& entry) {
  std::string bytes;
  AppendFixed(bytes, static_cast<uint32_t>(entry.size()));
  return bytes + entry;
}

inline std::string FrameDescription(uint64_t function, const std::string& rules) {
  std::string entry(sizeof(uint32_t), '\0');  // The offset of the common entry.
  AppendFixed(entry, function);
  AppendFixed(entry, kFunctionBytes);
  return WithLength(entry + rules);
}

// The .debug_frame section, after DWARF 5 section 6.4.1.
inline std::string DebugFrame() {
  // Version 1, no augmentation, code factor 1, data factor -8, and the return address in column 16.
  const std::string common = WithLength(Bytes({0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, 16}));
  const std::string cfa_above_sp = Bytes({0x0c, 7, 8});  // DW_CFA_def_cfa rsp, 8
  const std::string return_saved = Bytes({0x90, 1});     // DW_CFA_offset r16, -8
  const std::string return_undefined = Bytes({0x07, 16});
  return common + FrameDescription(kLeaf, cfa_above_sp + return_saved) +
         FrameDescription(kCaller, cfa_above_sp + return_saved) +
         FrameDescription(kStart, cfa_above_sp + return_undefined);
}

inline Elf64_Shdr Section(uint32_t name, uint32_t type, uint64_t offset, uint64_t size) {
  return {.sh_name = name, .sh_type = type, .sh_offset = offset, .sh_size = size};
}

// Its build id, if it is given one, is that many bytes of 0xab.
inline std::string File(const std::string& debug_frame = DebugFrame(), uint32_t build_id_bytes = 0) {
  const std::string names("\0.debug_frame\0.shstrtab\0.note.gnu.build-id\0", 43);
  std::string note;
  AppendFixed(note, Elf64_Nhdr{.n_namesz = 4, .n_descsz = build_id_bytes, .n_type = NT_GNU_BUILD_ID});
  note += std::string("GNU\0", 4) + std::string(build_id_bytes, '\xab');

  std::string file(kLeaf, '\0');
  file.resize(kCodeEnd, '\x90');
  std::string sections(sizeof(Elf64_Shdr), '\0');
  AppendFixed(sections, Section(1, SHT_PROGBITS, file.size(), debug_frame.size()));
  file += debug_frame;
  AppendFixed(sections, Section(14, SHT_STRTAB, file.size(), names.size()));
  file += names;
  AppendFixed(sections, Section(24, SHT_NOTE, file.size(), note.size()));
  file += note;

  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                          .e_machine = EM_X86_64,
                          .e_phoff = sizeof(Elf64_Ehdr),
                          .e_shoff = file.size(),
                          .e_phentsize = sizeof(Elf64_Phdr),
                          .e_phnum = 1,
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = 4,
                          .e_shstrndx = 2};
  std::string head;
  AppendFixed(head, header);
  AppendFixed(head, Elf64_Phdr{.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_filesz = kCodeEnd});
  file.replace(0, head.size(), head);
  file += sections;
  file.resize(kFileBytes);
  return file;
}

// The stack of a thread in the leaf, called through `depth` callers from the start.
inline std::string StackBytes(uint64_t load_address, size_t depth = 1) {
  std::string stack;
  for (size_t level = 0; level < depth; ++level) AppendFixed(stack, load_address + kCaller + 8);
  AppendFixed(stack, load_address + kStart + 8);
  return stack;
}

}  // namespace xprof::small_program
