// How Linux runs system calls on riscv64, after do_trap_ecall_u in the kernel's arch/riscv/kernel/traps.c.
#pragma once

#include "target/arch/native_abi.h"

namespace xprof {

constexpr TraceeAbi Riscv64TraceeAbi() {
  // The kernel's user_regs_struct holds pc in the place of x0, which no unwind data reads, and then x1 to
  // x31.
  enum Word : uint8_t { kPc = 0, kSp = 2, kA0 = 10, kA1, kA2, kA3, kA4, kA5, kA7 = 17, kWordCount = 32 };

  TraceeAbi abi;
  abi.word_count = kWordCount;
  abi.pc_index = kPc;
  abi.sp_index = kSp;
  abi.index_of_dwarf_register = {{kPc, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                  16,  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}};
  abi.dwarf_register_count = 32;

  abi.number_index = kA7;
  abi.argument_indexes = {{kA0, kA1, kA2, kA3, kA4, kA5}};
  abi.result_index = kA0;
  abi.pending_number = TraceeAbi::PendingNumber::kNotCopied;
  abi.hides_first_argument = true;  // It is in orig_a0, which is in no register set.

  abi.instruction = 0x00000073;  // ecall
  abi.instruction_bytes = 4;
  abi.audit_architecture = 0xc00000f3;  // AUDIT_ARCH_RISCV64
  return abi;
}

}  // namespace xprof
