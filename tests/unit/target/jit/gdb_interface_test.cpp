#include "target/jit/gdb_interface.h"

#include <gmock/gmock.h>

#include "target/elf/elf_format.h"

namespace xprof {
namespace {

using testing::ElementsAre;

// Memory with a descriptor at address 8, and list entries of 32 bytes from address 32.
std::string MemoryWithList(uint64_t first_entry, std::initializer_list<uint64_t> entries) {
  std::string memory = "AABBBccc";
  for (const uint64_t word : {uint64_t{1}, uint64_t{0}, first_entry}) AppendFixed(memory, word);
  for (const uint64_t word : entries) AppendFixed(memory, word);
  return memory;
}

std::vector<std::string> ListedObjects(const std::string& memory) {
  std::vector<std::string> objects;
  ReadJitObjects(x86_64::kArch, MemorySource(memory), 8,
                 [&](const std::string& object) { objects.push_back(object); });
  return objects;
}

// A library with a symbol table, whose first symbol is a function.
std::string LibraryWithSymbol(const std::string& name, uint64_t size) {
  const std::string names = std::string("\0f\0", 3) + name + '\0' + std::string(32, '\0');
  std::string symbols;
  AppendFixed(symbols, ElfSymbol{.st_name = 1, .st_value = 0x111, .st_size = 24});
  AppendFixed(symbols, ElfSymbol{.st_name = 3, .st_value = 0x222, .st_size = size});

  const uint64_t names_offset = sizeof(ElfHeader) + 3 * sizeof(ElfSectionHeader);
  std::string file;
  AppendFixed(file, ElfHeader{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                              .e_machine = EM_X86_64,
                              .e_shoff = sizeof(ElfHeader),
                              .e_shentsize = sizeof(ElfSectionHeader),
                              .e_shnum = 3,
                              .e_shstrndx = 1});
  AppendFixed(file, ElfSectionHeader{});
  AppendFixed(file,
              ElfSectionHeader{.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names.size()});
  AppendFixed(file, ElfSectionHeader{.sh_type = SHT_SYMTAB,
                                     .sh_offset = names_offset + names.size(),
                                     .sh_size = symbols.size(),
                                     .sh_link = 1});
  return file + names + symbols;
}

TEST(GdbInterface, TheDescriptorIsFoundByItsNameAndSize) {
  EXPECT_EQ(FindJitDescriptor(MemorySource(LibraryWithSymbol("__jit_debug_descriptor", 24))), 0x222U);
  EXPECT_EQ(FindJitDescriptor(MemorySource(LibraryWithSymbol("__jit_debug_descriptor", 8))), 0U);
  EXPECT_EQ(FindJitDescriptor(MemorySource(LibraryWithSymbol("__jit_debug_descriptor2", 24))), 0U);
  EXPECT_EQ(FindJitDescriptor(MemorySource("no ELF file")), 0U);
}

TEST(GdbInterface, TheListIsFollowedToItsEnd) {
  EXPECT_THAT(ListedObjects(MemoryWithList(64, {0, 64, 0, 2, 32, 0, 2, 3})), ElementsAre("BBB", "AA"));
  EXPECT_THAT(ListedObjects(MemoryWithList(0, {})), ElementsAre());
}

TEST(GdbInterface, ABrokenListEndsToo) {
  EXPECT_THAT(ListedObjects(MemoryWithList(32, {9999, 0, 0, 2})), ElementsAre("AA"));
  EXPECT_EQ(ListedObjects(MemoryWithList(32, {32, 0, 0, 2})).size(), 10000U);
}

}  // namespace
}  // namespace xprof
