// A program and a thread that a test makes by hand, for either architecture, and the unwinder over them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "target/base/bytes.h"
#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"

namespace xprof {

inline std::string MachineBytes(std::initializer_list<uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

inline std::string MachineWords(std::initializer_list<uint32_t> words) {
  std::string code;
  for (const uint32_t word : words) AppendFixed(code, word);
  return code;
}

// An ELF file whose file offsets are its addresses.
class MadeProgram {
 public:
  static constexpr uint64_t kCodeStart = 0x1000;

  explicit MadeProgram(const Arch* arch) : is_x86_(arch == &x86_64::kArch) {}

  uint64_t next_address() const { return kCodeStart + code_.size(); }

  // Returns the address after it.
  uint64_t Append(const std::string& code) {
    code_ += code;
    return next_address();
  }

  uint64_t AppendCall(uint64_t target) { return AppendDirect(0xe8, 0x94000000, target); }
  uint64_t AppendJump(uint64_t target) { return AppendDirect(0xe9, 0x14000000, target); }
  uint64_t AppendIndirectCall() {
    return Append(is_x86_ ? MachineBytes({0xff, 0xd0}) : MachineWords({0xd63f0000}));
  }

  // These describe what has been appended since `start`.
  void AddSymbol(uint64_t start) {
    constexpr uint16_t kTextSection = 1;
    AppendFixed(symbols_, Elf64_Sym{0, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, kTextSection, start,
                                    next_address() - start});
  }

  void AddStubSection(uint64_t start) { stubs_ = {start, next_address()}; }

  // `rules` are DW_CFA instructions, with offsets in units of -8.
  void AddRules(uint64_t start, const std::string& rules) {
    if (rules_.empty()) {
      const uint8_t return_register = is_x86_ ? 16 : 30;
      AppendRecord(MachineBytes({0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x78, return_register}));
    }
    std::string entry(4, '\0');
    AppendFixed(entry, start);
    AppendFixed(entry, next_address() - start);
    AppendRecord(entry + rules);
  }

  std::string go_table;

  std::string Link() const {
    std::string file(kCodeStart, '\0');
    std::string names(1, '\0');
    std::vector<Elf64_Shdr> sections(1);
    const auto describe = [&](const std::string& name, uint64_t flags, uint64_t start, uint64_t size) {
      sections.push_back({static_cast<uint32_t>(names.size()), SHT_PROGBITS, flags, start, start, size});
      names += name + '\0';
    };
    const auto add = [&](const std::string& name, uint64_t flags, const std::string& bytes) {
      if (!bytes.empty()) describe(name, flags, file.size(), bytes.size());
      file += bytes;
    };
    add(".text", SHF_EXECINSTR, code_);
    describe(".plt", SHF_EXECINSTR, stubs_.start, stubs_.end - stubs_.start);
    add(".symtab", 0, symbols_);
    add(".debug_frame", 0, rules_);
    add(".gopclntab", 0, go_table);
    add("", 0, names + '\0');

    Elf64_Ehdr header{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB}};
    header.e_phoff = sizeof header;
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = 1;
    header.e_shoff = file.size();
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = static_cast<uint16_t>(sections.size());
    header.e_shstrndx = header.e_shnum - 1;
    for (const Elf64_Shdr& section : sections) AppendFixed(file, section);
    std::string head;
    AppendFixed(head, header);
    AppendFixed(head, Elf64_Phdr{PT_LOAD, PF_R | PF_X, 0, 0, 0, next_address(), next_address()});
    return file.replace(0, head.size(), head);
  }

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

  const bool is_x86_;
  std::string code_;
  std::string symbols_;
  std::string rules_;
  AddressRange stubs_;
};

// It does to its stack what the program's code would.
class MadeThread {
 public:
  static constexpr uint64_t kMemoryStart = 0x7f0000;
  static constexpr uint64_t kStackTop = 0x800000;

  explicit MadeThread(const Arch* arch) : arch_(arch) {}

  void Write(uint64_t address, uint64_t word) {
    std::memcpy(&memory.at(address - kMemoryStart), &word, sizeof word);
  }

  void Push(uint64_t word) {
    sp -= 8;
    Write(sp, word);
  }

  void Call(uint64_t return_address) {
    if (arch_ == &x86_64::kArch) return Push(return_address);
    link = return_address;
  }

  // As GCC lays it out: the record is at the top of an x86-64 frame, and at the bottom of an aarch64 one.
  void EnterFrame(uint64_t bytes) {
    if (arch_ == &x86_64::kArch) {
      Push(fp);
      fp = sp;
      sp -= bytes - 16;
      return;
    }
    sp -= bytes - 16;
    Push(link);
    Push(fp);
    fp = sp;
  }

  Registers RegistersAt(uint64_t pc) const {
    const RegisterRoles roles = arch_->roles;
    Registers registers = others;
    registers.pc = pc;
    registers.Set(roles.sp, sp);
    registers.Set(roles.fp, fp);
    if (arch_ == &aarch64::kArch) registers.Set(roles.return_address, link);
    return registers;
  }

  uint64_t sp = kStackTop - 64;
  uint64_t fp = 0;
  uint64_t link = 0;
  Registers others;
  std::string memory = std::string(kStackTop - kMemoryStart, '\0');

 private:
  const Arch* const arch_;
};

struct UnwoundStack {
  StackEnd end;
  std::vector<uint64_t> addresses;  // Innermost first.
};

// The program at its link-time addresses, and a stretch of generated code.
class MadeProcess final : CodeMap {
 public:
  static constexpr uint64_t kGeneratedCode = 0x500000;

  MadeProcess(const Arch* arch, const MadeProgram& program)
      : arch_(arch),
        code_end_(program.next_address()),
        module_(*arch, std::make_shared<MemorySource>(program.Link())) {}

  // From a copy of the stack, as perf_event makes one.
  UnwoundStack UnwindCopy(const MadeThread& thread, uint64_t pc, uint64_t most_bytes = 32768) {
    const std::string copy = thread.memory.substr(thread.sp - MadeThread::kMemoryStart, most_bytes);
    return Run(thread.RegistersAt(pc), {thread.sp, copy.data(), copy.size()});
  }

  UnwoundStack UnwindStopped(const MadeThread& thread, uint64_t pc) {
    return Run(thread.RegistersAt(pc),
               {MadeThread::kMemoryStart, thread.memory.data(), thread.memory.size()});
  }

 private:
  UnwoundStack Run(const Registers& registers, StackMemory memory) {
    std::vector<Frame> frames;
    UnwoundStack stack{Unwind({arch_}, registers, memory, *this, frames)};
    for (const Frame& frame : frames) stack.addresses.push_back(frame.offset);
    return stack;
  }

  bool Find(uint64_t address, CodeRegion& region) override {
    const CodeRegion program{MadeProgram::kCodeStart, code_end_, MadeProgram::kCodeStart, 2, &module_};
    const CodeRegion generated{kGeneratedCode, kGeneratedCode + 0x1000, kGeneratedCode, 3, nullptr, true};
    for (const CodeRegion& mapped : {program, generated}) {
      if (!mapped.Contains(address)) continue;
      region = mapped;
      return true;
    }
    return false;
  }

  const Arch* const arch_;
  const uint64_t code_end_;
  UnwindModule module_;
};

}  // namespace xprof
