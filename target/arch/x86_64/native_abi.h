// How Linux runs system calls on x86-64, and on Knights Corner.
#pragma once

#include "target/arch/native_abi.h"

namespace xprof {

constexpr TraceeAbi X86TraceeAbi() {
  // The members of the kernel's user_regs_struct, in order.
  // clang-format off
  enum Word : uint8_t {
    kR15, kR14, kR13, kR12, kRbp, kRbx, kR11, kR10, kR9, kR8, kRax, kRcx, kRdx, kRsi, kRdi,
    kOrigRax, kRip, kCs, kEflags, kRsp, kSs, kFsBase, kGsBase, kDs, kEs, kFs, kGs,
    kWordCount,
  };
  // clang-format on

  TraceeAbi abi;
  abi.word_count = kWordCount;
  abi.pc_index = kRip;
  abi.sp_index = kRsp;
  abi.index_of_dwarf_register = {
      {kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15}};
  abi.dwarf_register_count = 16;

  abi.number_index = kRax;
  abi.argument_indexes = {{kRdi, kRsi, kRdx, kR10, kR8, kR9}};
  abi.result_index = kRax;
  abi.pending_number_index = kOrigRax;

  abi.instruction = 0x050f;  // syscall
  abi.instruction_bytes = 2;
  abi.audit_architecture = 0xc000003e;  // AUDIT_ARCH_X86_64
  return abi;
}

}  // namespace xprof
