// A thread that a test makes up, for either instruction set, and the unwinder over it.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "target/unwind/unwind_module.h"
#include "target/unwind/unwinder.h"
#include "tests/unit/target/unwind/made_program.h"

namespace xprof {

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
    if (arch_ == &x86_64::kArch) {
      Push(return_address);
    } else {
      link = return_address;
    }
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
    if (arch_->has_link_register) registers.Set(roles.return_address, link);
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
      : arch_(arch), code_end_(program.next_address()), module_(program.Module()) {}

  // From a copy of the stack, as perf_event makes one.
  UnwoundStack UnwindCopy(const MadeThread& thread, uint64_t pc, uint64_t most_bytes = 32768) {
    const std::string copy = thread.memory.substr(thread.sp - MadeThread::kMemoryStart, most_bytes);
    return Run(thread.RegistersAt(pc), {thread.sp, copy.data(), copy.size()});
  }

  // Those of the latest stack.
  const std::vector<Frame>& frames() const { return frames_; }

  UnwoundStack UnwindStopped(const MadeThread& thread, uint64_t pc) {
    return Run(thread.RegistersAt(pc),
               {MadeThread::kMemoryStart, thread.memory.data(), thread.memory.size()});
  }

 private:
  UnwoundStack Run(const Registers& registers, StackMemory memory) {
    frames_.clear();
    UnwoundStack stack{Unwind({arch_, arch_->assumed_code_address_mask}, registers, memory, *this, frames_)};
    for (const Frame& frame : frames_) stack.addresses.push_back(frame.offset);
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
  std::vector<Frame> frames_;
};

}  // namespace xprof
