// The general-purpose registers of a thread, by their DWARF numbers.
#pragma once

#include <array>
#include <cstdint>

namespace xprof {

// Registers with higher DWARF numbers are vector registers, which play no part in finding frames.
constexpr unsigned kRegisterCount = 32;

// Stands in a table where an instruction set has no such register.
constexpr unsigned kNoRegister = ~0U;

// The DWARF numbers of the registers that frames are found by.
struct RegisterRoles {
  unsigned sp = kNoRegister;
  unsigned fp = kNoRegister;
  // The link register. Without one, this is the column in which unwind data keeps the program counter.
  unsigned return_address = kNoRegister;
};

struct Registers {
  uint64_t pc = 0;
  uint32_t known = 0;  // A bit for each of `values`.
  std::array<uint64_t, kRegisterCount> values{};
  uint64_t vector_granules = 0;  // The value of the vector length register (see Arch). Zero when unknown.

  bool Has(uint64_t number) const { return number < kRegisterCount && (known >> number & 1) != 0; }

  void Set(unsigned number, uint64_t value) {
    values[number] = value;
    known |= uint32_t{1} << number;
  }

  void Forget(unsigned number) { known &= ~(uint32_t{1} << number); }
  void ForgetAllBut(unsigned number) { known &= uint32_t{1} << number; }
};

}  // namespace xprof
