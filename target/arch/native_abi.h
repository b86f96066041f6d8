// What a tracer must know of how Linux runs system calls on one instruction set.
//
// Each set fills in this table in its own native_abi.h. The tables are plain data, so a test can run the
// tracing code with any of them on any machine. The agent uses the one in native.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace xprof {

constexpr size_t kSystemCallArgumentCount = 6;

// An "index" counts the words of the general register set, as PTRACE_GETREGSET gives it for NT_PRSTATUS.
struct TraceeAbi {
  // Enough for every instruction set.
  static constexpr size_t kMostWords = 34;

  size_t word_count = 0;
  size_t pc_index = 0;
  size_t sp_index = 0;
  // The index of each register that the unwinder reads, by its DWARF number.
  std::array<uint8_t, kMostWords> index_of_dwarf_register{};
  unsigned dwarf_register_count = 0;

  // Where a thread puts the number and the arguments of a system call, and where it finds the result.
  size_t number_index = 0;
  std::array<uint8_t, kSystemCallArgumentCount> argument_indexes{};
  size_t result_index = 0;

  // The kernel keeps its own copy of the number of the system call in progress, the "pending number". That
  // copy is either a general register, or, if `pending_number_set` is not zero, a register set of one int.
  size_t pending_number_index = 0;
  uint32_t pending_number_set = 0;

  // The instruction that makes a system call, as a little-endian number.
  uint32_t instruction = 0;
  size_t instruction_bytes = 0;

  // The AUDIT_ARCH_ value by which a seccomp filter tells native system calls from 32-bit ones.
  uint32_t audit_architecture = 0;

  // False where the result of a system call replaces its first argument.
  bool arguments_survive() const { return result_index != argument_indexes[0]; }
  bool has_pending_number_register() const { return pending_number_set == 0; }
};

}  // namespace xprof
