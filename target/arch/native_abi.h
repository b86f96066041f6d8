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

  // Where the kernel has the number of the system call in progress, the "pending number".
  enum class PendingNumber : uint8_t {
    kInGeneralRegister,  // It keeps a copy at `pending_number_index`.
    kInRegisterSet,      // It keeps a copy in `pending_number_set`, a register set of one int.
    kNotCopied,  // It reads the thread's own register. A tracer cannot make it forget the system call.
  };
  PendingNumber pending_number = PendingNumber::kInGeneralRegister;
  size_t pending_number_index = 0;
  uint32_t pending_number_set = 0;

  // If so, the kernel takes the first argument away before it stops at the entry to a system call. The
  // register may show -ENOSYS instead, and writing it changes nothing.
  bool hides_first_argument = false;

  // The instruction that makes a system call, as a little-endian number.
  uint32_t instruction = 0;
  size_t instruction_bytes = 0;

  // The AUDIT_ARCH_ value by which a seccomp filter tells native system calls from 32-bit ones.
  uint32_t audit_architecture = 0;

  // False where the result of a system call replaces its first argument.
  bool arguments_survive() const { return result_index != argument_indexes[0]; }
  bool has_pending_number_register() const { return pending_number == PendingNumber::kInGeneralRegister; }
};

}  // namespace xprof
