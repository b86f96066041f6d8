// A program that a test makes up, for x86-64 or aarch64. One for another set brings its own code.
#pragma once

#include <dwarf.h>

#include <memory>
#include <string>

#include "target/base/bytes.h"
#include "target/unwind/unwind_module.h"
#include "tests/unit/target/arch/described_instruction.h"
#include "tests/unit/target/elf/made_elf.h"

namespace xprof {

// An ELF file whose file offsets are its addresses. Each Append gives the address after what it has added.
class MadeProgram {
 public:
  static constexpr uint64_t kCodeStart = 0x1000;
  static constexpr uint16_t kTextSection = 2;

  enum class FrameKind : uint8_t { kOrdinary, kSignal };

  explicit MadeProgram(const Arch* arch) : arch_(arch), is_x86_(arch == &x86_64::kArch) {
    for (const std::string augmentation : {"", "S"}) {
      if (!augmentation.empty()) signal_cie_offset_ = static_cast<uint32_t>(rules_.size());
      constexpr uint8_t kVersion = 1;
      constexpr uint8_t kMinusEight = 0x78;
      const auto return_register = static_cast<uint8_t>(arch->roles.return_address);
      AppendRecord(MachineWords({DW_CIE_ID_32}) + MachineBytes({kVersion}) + augmentation + '\0' +
                   MachineBytes({1, kMinusEight, return_register}));
    }
  }

  // One of the two, by the program's instruction set.
  std::string Code(std::initializer_list<uint8_t> x86, std::initializer_list<uint32_t> aarch64) const {
    return is_x86_ ? MachineBytes(x86) : MachineWords(aarch64);
  }

  uint64_t next_address() const { return kCodeStart + code_.size(); }

  uint64_t Append(const std::string& code) {
    code_ += code;
    return next_address();
  }

  uint64_t AppendCall(uint64_t target) { return AppendDirect(0xe8, 0x94000000, target); }
  uint64_t AppendJump(uint64_t target) { return AppendDirect(0xe9, 0x14000000, target); }
  uint64_t AppendIndirectCall() { return Append(Code({0xff, 0xd0}, {0xd63f0000})); }
  uint64_t AppendReturn() { return Append(Code({0xc3}, {0xd65f03c0})); }
  uint64_t AppendTrap() { return Append(Code({0xcc}, {0xd4200000})); }

  // These three describe what has been appended since `start`.
  void AddSymbol(uint64_t start) {
    AddSymbol(start, next_address() - start, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC));
  }
  void AddStubSection(uint64_t start) { stubs_ = {start, next_address()}; }

  // `rules` are DW_CFA instructions, with offsets in units of -8.
  void AddRules(uint64_t start, const std::string& rules, FrameKind kind = FrameKind::kOrdinary) {
    std::string entry = MachineWords({kind == FrameKind::kSignal ? signal_cie_offset_ : 0});
    AppendFixed(entry, start);
    AppendFixed(entry, next_address() - start);
    AppendRecord(entry + rules);
  }

  void AddSymbol(uint64_t start, uint64_t size, uint8_t info, uint16_t section = kTextSection) {
    Elf64_Sym symbol{};
    symbol.st_info = info;
    symbol.st_shndx = section;
    symbol.st_value = start;
    symbol.st_size = size;
    AppendFixed(symbols_, symbol);
  }

  // The rules of a function that has just been called.
  std::string EntryRules() const {
    return is_x86_ ? MachineBytes({DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1})
                   : MachineBytes({DW_CFA_def_cfa, static_cast<uint8_t>(arch_->roles.sp), 0});
  }

  // A test may add more sections to it.
  MadeElfFile<> Elf() const {
    MadeElfFile elf;
    elf.header.e_entry = entry_point;
    elf.AddSection(".padding", std::string(kCodeStart - sizeof(Elf64_Ehdr), '\0'));
    elf.AddSection(".text", code_, kCodeStart).sh_flags = SHF_EXECINSTR;
    elf.AddSegment(PT_LOAD);
    elf.AddSection(".plt", "", static_cast<uint32_t>(stubs_.start)).sh_size = stubs_.end - stubs_.start;
    if (!symbols_.empty()) elf.AddSection(".symtab", symbols_);
    elf.AddSection(".debug_frame", rules_);
    if (!go_table.empty()) elf.AddSection(".gopclntab", go_table);
    return elf;
  }

  UnwindModule Module() const { return {*arch_, std::make_shared<MemorySource>(Elf().Bytes())}; }

  uint64_t entry_point = 0;
  std::string go_table;

 private:
  uint64_t AppendDirect(uint8_t x86_opcode, uint32_t aarch64_opcode, uint64_t target) {
    const auto distance = static_cast<uint32_t>(target - next_address());
    if (is_x86_) return Append(MachineBytes({x86_opcode}) + MachineWords({distance - 5}));
    return Append(MachineWords({aarch64_opcode | (distance >> 2 & 0x3ffffff)}));
  }

  void AppendRecord(const std::string& body) {
    AppendFixed(rules_, static_cast<uint32_t>(body.size()));
    rules_ += body;
  }

  const Arch* const arch_;
  const bool is_x86_;
  std::string code_;
  std::string symbols_;
  std::string rules_;
  uint32_t signal_cie_offset_ = 0;
  AddressRange stubs_;
};

}  // namespace xprof
