// Makes small 64-bit ELF files for tests. One segment loads the whole file, so addresses equal file offsets.
#pragma once

#include <elf.h>

#include <memory>
#include <string>
#include <vector>

#include "host/symbols/elf/elf_file.h"
#include "target/base/bytes.h"
#include "target/base/posix.h"

namespace xprof {

class MadeElf {
 public:
  explicit MadeElf(uint16_t machine = EM_X86_64) : machine_(machine) {}

  // Sections must come in the order of their addresses.
  void AddSection(const std::string& name, uint64_t address, const std::string& bytes) {
    contents_.resize(address);
    Append(name, {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = address}, bytes);
  }

  // As a debug file has it: only the header is there.
  void AddSectionWithoutBytes(const std::string& name) { Append(name, {.sh_type = SHT_NOBITS}, ""); }

  void AddBuildId(uint32_t id) {
    std::string note;
    AppendFixed(note, Elf64_Nhdr{.n_namesz = sizeof "GNU", .n_descsz = sizeof id, .n_type = NT_GNU_BUILD_ID});
    note.append("GNU", sizeof "GNU");
    AppendFixed(note, id);
    Append(".note.gnu.build-id", {.sh_type = SHT_NOTE, .sh_addralign = 4}, note);
  }

  // For DT_NEEDED and the like.
  void AddDynamicString(int64_t tag, const std::string& text) {
    AppendFixed(dynamic_, Elf64_Dyn{.d_tag = tag, .d_un = {AddString(text)}});
  }

  // Returns the symbol's index. The table is .dynsym if there are relocations, and otherwise .symtab.
  uint32_t AddSymbol(const std::string& name, uint64_t address, uint64_t size, int binding = STB_GLOBAL,
                     int type = STT_FUNC) {
    const uint16_t section = address == 0 ? SHN_UNDEF : 1;
    const auto info = static_cast<uint8_t>(ELF64_ST_INFO(binding, type));
    AppendFixed(symbols_, Elf64_Sym{.st_name = AddString(name),
                                    .st_info = info,
                                    .st_shndx = section,
                                    .st_value = address,
                                    .st_size = size});
    return static_cast<uint32_t>(symbols_.size() / sizeof(Elf64_Sym) - 1);
  }

  void AddRelocation(uint64_t slot, uint32_t symbol, int64_t addend = 0) {
    AppendFixed(relocations_,
                Elf64_Rela{.r_offset = slot, .r_info = ELF64_R_INFO(symbol, 0), .r_addend = addend});
  }

  std::string Bytes() const { return MadeElf(*this).Finish(); }

  std::unique_ptr<ElfFile> Open() const {
    const std::string bytes = Bytes();
    UniqueFd file = AnonymousFile();
    WriteAll(file.get(), bytes);
    return std::make_unique<ElfFile>(std::make_shared<FileSource>(std::move(file), bytes.size()));
  }

 private:
  uint32_t AddString(const std::string& text) {
    const auto offset = static_cast<uint32_t>(strings_.size());
    strings_ += text + '\0';
    return offset;
  }

  void Align() { contents_.resize((contents_.size() + 7) / 8 * 8); }

  void Append(const std::string& name, Elf64_Shdr header, const std::string& bytes) {
    Align();
    header.sh_name = AddString(name);
    header.sh_offset = contents_.size();
    header.sh_size = bytes.size();
    sections_.push_back(header);
    contents_ += bytes;
  }

  std::string Finish() {
    // The strings come after the three tables below.
    const auto strings_index = static_cast<uint16_t>(sections_.size() + 3);
    if (relocations_.empty()) {
      Append(".symtab", {.sh_type = SHT_SYMTAB, .sh_link = strings_index}, symbols_);
    } else {
      Append(".dynsym", {.sh_type = SHT_DYNSYM, .sh_link = strings_index}, symbols_);
    }
    Append(".dynamic", {.sh_type = SHT_DYNAMIC, .sh_link = strings_index}, dynamic_);
    Append(".rela.plt", {.sh_type = SHT_RELA, .sh_flags = SHF_ALLOC}, relocations_);
    Append(".strtab", {.sh_type = SHT_STRTAB}, strings_);  // It gains its own name before it is copied.
    Align();

    std::string headers;
    AppendFixed(headers, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                                EV_CURRENT},
                                    .e_type = ET_DYN,
                                    .e_machine = machine_,
                                    .e_version = EV_CURRENT,
                                    .e_phoff = sizeof(Elf64_Ehdr),
                                    .e_shoff = contents_.size(),
                                    .e_ehsize = sizeof(Elf64_Ehdr),
                                    .e_phentsize = sizeof(Elf64_Phdr),
                                    .e_phnum = 1,
                                    .e_shentsize = sizeof(Elf64_Shdr),
                                    .e_shnum = static_cast<uint16_t>(sections_.size()),
                                    .e_shstrndx = strings_index});
    AppendFixed(headers, Elf64_Phdr{.p_type = PT_LOAD,
                                    .p_flags = PF_R | PF_W | PF_X,
                                    .p_filesz = contents_.size(),
                                    .p_memsz = contents_.size()});
    contents_.replace(0, headers.size(), headers);
    for (const Elf64_Shdr& section : sections_) AppendFixed(contents_, section);
    return contents_;
  }

  uint16_t machine_;
  std::string contents_ = std::string(sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr), '\0');
  // Each of these starts with the null entry that ELF asks for.
  std::vector<Elf64_Shdr> sections_ = {Elf64_Shdr{}};
  std::string symbols_ = std::string(sizeof(Elf64_Sym), '\0');
  std::string strings_ = std::string(1, '\0');
  std::string relocations_;
  std::string dynamic_;
};

// Little-endian 32-bit words, such as AArch64 instructions.
inline std::string BytesOfWords(std::initializer_list<uint32_t> words) {
  std::string bytes;
  for (const uint32_t word : words) AppendFixed(bytes, word);
  return bytes;
}

}  // namespace xprof
