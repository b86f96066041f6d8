// The pointers of .eh_frame and .eh_frame_hdr, after "DWARF Exception Header Encoding" in the Linux Standard
// Base.
#pragma once

#include <cstdint>

#include "target/base/bytes.h"

namespace xprof {

// Reads pointers out of the bytes of one section, which must outlive it.
class EncodedPointerReader {
 public:
  EncodedPointerReader(const char* section_bytes, uint64_t section_address, unsigned word_bytes)
      : section_bytes_(section_bytes), section_address_(section_address), word_bytes_(word_bytes) {}

  // `encoding` is a DW_EH_PE_* value, and `in` is within the section. An unknown format fails `in`.
  uint64_t ReadPointer(ByteReader& in, uint8_t encoding) const;
  // Ignores what the encoding counts from, as is right for a length.
  uint64_t ReadNumber(ByteReader& in, uint8_t encoding) const;

 private:
  const char* section_bytes_;
  uint64_t section_address_;
  unsigned word_bytes_;
};

}  // namespace xprof
