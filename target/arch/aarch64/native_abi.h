// How Linux runs system calls on aarch64.
#pragma once

#include "target/arch/native_abi.h"

namespace xprof {

constexpr TraceeAbi Aarch64TraceeAbi() {
  // The kernel's user_pt_regs holds x0 to x30, and then these.
  enum Word : uint8_t { kSp = 31, kPc, kPstate, kWordCount };

  TraceeAbi abi;
  abi.word_count = kWordCount;
  abi.pc_index = kPc;
  abi.sp_index = kSp;
  abi.index_of_dwarf_register = {{0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, kSp}};
  abi.dwarf_register_count = 32;

  abi.number_index = 8;
  abi.argument_indexes = {{0, 1, 2, 3, 4, 5}};
  abi.result_index = 0;
  abi.pending_number = TraceeAbi::PendingNumber::kInRegisterSet;
  abi.pending_number_set = 0x404;  // NT_ARM_SYSTEM_CALL

  abi.instruction = 0xd4000001;  // svc #0
  abi.instruction_bytes = 4;
  abi.audit_architecture = 0xc00000b7;  // AUDIT_ARCH_AARCH64
  return abi;
}

}  // namespace xprof
