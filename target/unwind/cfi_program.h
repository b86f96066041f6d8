// Runs call frame instructions (DWARF 5, section 6.4.2), which build a function's rows one after another.
#pragma once

#include <cstdint>

#include "target/base/bytes.h"
#include "target/base/check.h"
#include "target/unwind/cfi_row.h"
#include "target/unwind/encoded_pointer.h"

namespace xprof {

// A common information entry: what the entries of many functions share.
struct Cie {
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  uint64_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  ByteReader instructions;  // They run before each function's own.
};

struct CfiProgram {
  Cie cie;
  uint64_t function_start = 0;
  ByteReader instructions;
};

// Gives the row that holds at a link-time address of the function. False if the instructions are malformed.
XPROF_MUST_USE bool RunCfiProgram(const CfiProgram& program, const EncodedPointerReader& pointers,
                                  uint64_t link_address, CfiRow& row);

}  // namespace xprof
