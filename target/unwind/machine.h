// What the unwinder reads: registers, by DWARF number, and stack bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace xprof {

// Knights Corner unwinds as x86-64 does.
enum class Architecture : uint8_t { kX86_64, kAarch64 };

#if defined(__aarch64__)
constexpr Architecture kNativeArchitecture = Architecture::kAarch64;
#else
constexpr Architecture kNativeArchitecture = Architecture::kX86_64;
#endif

constexpr unsigned kRegisterCount = 32;
// DWARF and perf_event give VG the same number.
constexpr unsigned kVectorGranulesRegister = 46;

struct RegisterRoles {
  unsigned sp;
  unsigned fp;
  unsigned return_address;  // On x86-64 this column is the program counter itself.
};

constexpr RegisterRoles RolesOf(Architecture architecture) {
  return architecture == Architecture::kX86_64 ? RegisterRoles{7, 6, 16} : RegisterRoles{31, 29, 30};
}

struct Registers {
  uint64_t pc = 0;
  uint32_t known = 0;  // A bit per register.
  std::array<uint64_t, kRegisterCount> values{};
  uint64_t vector_granules = 0;  // SVE's VG: the length of a vector in 64-bit words. Zero when unknown.

  bool Has(uint64_t number) const { return number < kRegisterCount && (known >> number & 1) != 0; }
  void Set(unsigned number, uint64_t value) {
    values[number] = value;
    known |= uint32_t{1} << number;
  }
  void Forget(unsigned number) { known &= ~(uint32_t{1} << number); }
};

// A window on a thread's memory. A copy made at the sample has one window; a stopped thread can move it.
class StackMemory {
 public:
  StackMemory() = default;
  StackMemory(uint64_t address, const char* bytes, size_t size) { SetWindow(address, bytes, size); }
  virtual ~StackMemory() = default;

  bool Read(uint64_t address, uint64_t& value) {
    lowest_ = address < lowest_ ? address : lowest_;
    highest_ = address > highest_ ? address : highest_;
    if (!InWindow(address) && !(MoveWindow(address) && InWindow(address))) {
      missed_ = true;
      return false;
    }
    last_read_ = address;
    std::memcpy(&value, bytes_ + (address - address_), sizeof value);
    return true;
  }

  // For a search, which may go too far: it counts neither as a miss nor as depth.
  bool Peek(uint64_t address, uint64_t& value) {
    if (!InWindow(address) && !(MoveWindow(address) && InWindow(address))) return false;
    std::memcpy(&value, bytes_ + (address - address_), sizeof value);
    return true;
  }

  bool empty() const { return word_starts_ == 0; }
  // Whether a read has failed.
  bool missed() const { return missed_; }
  uint64_t last_read() const { return last_read_; }
  bool WasAskedOutside(uint64_t start, uint64_t size) const {
    return lowest_ <= highest_ && (lowest_ < start || highest_ + 8 > start + size);
  }

 protected:
  virtual bool MoveWindow(uint64_t /*address*/) { return false; }

  void SetWindow(uint64_t address, const char* bytes, size_t size) {
    address_ = address;
    bytes_ = bytes;
    word_starts_ = size < 8 ? 0 : size - 7;
  }

 private:
  bool InWindow(uint64_t address) const { return address - address_ < word_starts_; }

  uint64_t address_ = 0;
  const char* bytes_ = nullptr;
  size_t word_starts_ = 0;
  bool missed_ = false;
  uint64_t lowest_ = UINT64_MAX;
  uint64_t highest_ = 0;
  uint64_t last_read_ = 0;
};

}  // namespace xprof
