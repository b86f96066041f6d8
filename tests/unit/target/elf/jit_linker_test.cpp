#include "target/elf/jit_linker.h"

#include <gtest/gtest.h>

#include "target/elf/elf_layout.h"
#include "tests/unit/target/elf/made_elf.h"

namespace xprof {
namespace {

// An object with one function, and a table that one relocation points at the function.
class JitLinking : public testing::Test {
 protected:
  enum SectionIndex : uint16_t { kText = 1, kTable, kSymbols, kRelocations };
  static constexpr uint32_t kTextAddress = 0x100;
  static constexpr uint32_t kTableAddress = 0x300;
  static constexpr uint64_t kFunctionOffset = 4;
  static constexpr uint64_t kRelocatedOffset = 8;
  static constexpr int64_t kAddend = 2;
  static constexpr uint64_t kUntouched = 0xaaaaaaaaaaaaaaaa;

  static MadeElfFile<> Object(uint16_t machine, uint32_t type, uint64_t offset = kRelocatedOffset,
                              SectionIndex relocated = kTable) {
    MadeElfFile elf;
    elf.header.e_type = ET_REL;
    elf.header.e_machine = machine;
    elf.AddSection(".text", "unlinked", kTextAddress).sh_flags = SHF_EXECINSTR;
    elf.AddSection(".eh_frame", std::string(16, '\xaa'), kTableAddress);

    Elf64_Sym function{};
    function.st_shndx = kText;
    function.st_value = kFunctionOffset;
    elf.AddSection(".symtab", BytesOfStructure(Elf64_Sym{}) + BytesOfStructure(function)).sh_type =
        SHT_SYMTAB;

    auto& relocations =
        elf.AddSection(".rela", BytesOfStructure(Elf64_Rela{offset, ELF64_R_INFO(1, type), kAddend}));
    relocations.sh_type = SHT_RELA;
    relocations.sh_link = kSymbols;
    relocations.sh_info = relocated;
    return elf;
  }

  void Link(const MadeElfFile<>& object) {
    linked_ = LinkObject(object.Bytes(), MemorySource(std::string(kTextAddress, '\0') + "in place"));
    layout_ = ReadElfLayout(MemorySource(linked_));
  }

  std::string Contents(SectionIndex index) const {
    const ElfSectionHeader& section = layout_.sections.at(index).header;
    return linked_.substr(section.sh_offset, section.sh_size);
  }

  uint64_t RelocatedWord(uint16_t machine, uint32_t type) {
    Link(Object(machine, type));
    const std::string word = Contents(kTable).substr(kRelocatedOffset);
    return ByteReader(word).Fixed<uint64_t>();
  }

  std::string linked_;
  ElfLayout layout_;
};

TEST_F(JitLinking, MakesAnExecutableWhoseCodeComesFromMemory) {
  Link(Object(EM_X86_64, R_X86_64_64));
  EXPECT_EQ(layout_.header.e_type, ET_EXEC);
  EXPECT_EQ(layout_.header.e_phoff % 8, 0U);
  ASSERT_EQ(layout_.segments.size(), 1U);
  const ElfSegment& code = layout_.segments[0];
  EXPECT_EQ(code.p_type, PT_LOAD);
  EXPECT_EQ(code.p_vaddr, kTextAddress);
  EXPECT_EQ(linked_.substr(code.p_offset, code.p_filesz), "in place");
}

TEST_F(JitLinking, GivesSymbolsTheirAddressesAndHidesTheRelocations) {
  Link(Object(EM_X86_64, R_X86_64_64));
  const std::string symbol = Contents(kSymbols).substr(sizeof(Elf64_Sym));
  EXPECT_EQ(ByteReader(symbol).Fixed<Elf64_Sym>().st_value, kTextAddress + kFunctionOffset);
  EXPECT_EQ(layout_.sections.at(kRelocations).header.sh_type, SHT_NULL);
}

TEST_F(JitLinking, AppliesEachMachinesOwnRelocations) {
  constexpr uint64_t kAbsolute = kTextAddress + kFunctionOffset + kAddend;
  constexpr uint64_t kRelative = kAbsolute - (kTableAddress + kRelocatedOffset);
  const auto in_low_half = [](uint64_t value) { return kUntouched << 32 | static_cast<uint32_t>(value); };

  EXPECT_EQ(RelocatedWord(EM_X86_64, R_X86_64_64), kAbsolute);
  EXPECT_EQ(RelocatedWord(EM_X86_64, R_X86_64_32), in_low_half(kAbsolute));
  EXPECT_EQ(RelocatedWord(EM_X86_64, R_X86_64_PC64), kRelative);
  EXPECT_EQ(RelocatedWord(EM_X86_64, R_X86_64_PC32), in_low_half(kRelative));
  EXPECT_EQ(RelocatedWord(EM_K10M, R_X86_64_64), kAbsolute);
  EXPECT_EQ(RelocatedWord(EM_AARCH64, R_AARCH64_ABS64), kAbsolute);
  EXPECT_EQ(RelocatedWord(EM_AARCH64, R_AARCH64_ABS32), in_low_half(kAbsolute));
  EXPECT_EQ(RelocatedWord(EM_AARCH64, R_AARCH64_PREL64), kRelative);
  EXPECT_EQ(RelocatedWord(EM_AARCH64, R_AARCH64_PREL32), in_low_half(kRelative));
}

TEST_F(JitLinking, AppliesRelocationsThatChangeWhatIsThere) {
  constexpr uint64_t kValue = kTextAddress + kFunctionOffset + kAddend;
  EXPECT_EQ(RelocatedWord(EM_RISCV, R_RISCV_64), kValue);
  EXPECT_EQ(RelocatedWord(EM_RISCV, R_RISCV_ADD32), kUntouched + kValue);
  EXPECT_EQ(RelocatedWord(EM_RISCV, R_RISCV_SUB16), kUntouched - kValue);
  EXPECT_EQ(RelocatedWord(EM_RISCV, R_RISCV_SET6), 0xaaaaaaaaaaaaaa86U);
  EXPECT_EQ(RelocatedWord(EM_RISCV, R_RISCV_SUB6), 0xaaaaaaaaaaaaaaa4U);
}

TEST_F(JitLinking, AppliesNoRelocationOfAnotherMachine) {
  EXPECT_EQ(RelocatedWord(EM_AARCH64, R_X86_64_64), kUntouched);
  EXPECT_EQ(RelocatedWord(EM_S390, R_X86_64_64), kUntouched);
}

TEST_F(JitLinking, LeavesCodeAsMemoryHasIt) {
  Link(Object(EM_X86_64, R_X86_64_64, /*offset=*/0, kText));
  EXPECT_EQ(Contents(kText), "in place");
}

TEST_F(JitLinking, IgnoresARelocationOutsideTheFile) {
  Link(Object(EM_X86_64, R_X86_64_64, /*offset=*/1 << 20));
  EXPECT_EQ(Contents(kTable), std::string(16, '\xaa'));
}

TEST_F(JitLinking, RefusesWhatIsNoRelocatableObject) {
  auto library = Object(EM_X86_64, R_X86_64_64);
  library.header.e_type = ET_DYN;
  Link(library);
  EXPECT_EQ(linked_, "");
  EXPECT_EQ(LinkObject("text", MemorySource("")), "");
}

}  // namespace
}  // namespace xprof
