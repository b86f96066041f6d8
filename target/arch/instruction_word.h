// The bit fields of an instruction that fits in 32 bits.
#pragma once

#include <cstdint>

namespace xprof {

// The instructions whose bits under `mask` equal `value`.
struct Pattern {
  uint32_t mask;
  uint32_t value;
};

struct BitField {
  unsigned lowest;
  unsigned count;
};

class InstructionWord {
 public:
  explicit InstructionWord(uint32_t bits) : bits_(bits) {}

  bool Is(Pattern pattern) const { return (bits_ & pattern.mask) == pattern.value; }
  uint32_t Get(BitField field) const { return bits_ >> field.lowest & ((1U << field.count) - 1); }
  bool IsSet(BitField flag) const { return Get(flag) != 0; }

  int64_t GetSigned(BitField field) const {
    const int64_t sign = int64_t{1} << (field.count - 1);
    return (Get(field) ^ sign) - sign;
  }

 private:
  uint32_t bits_;
};

}  // namespace xprof
