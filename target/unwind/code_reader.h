// Reads a binary's instructions by link-time address.
#pragma once

#include <cstdint>
#include <string>

#include "target/arch/instruction.h"
#include "target/base/bytes.h"
#include "target/unwind/unwind_data.h"

namespace xprof {

// It keeps one block of the file, since a search reads thousands of neighbouring instructions.
class CodeReader {
 public:
  explicit CodeReader(const UnwindData& data) : data_(data) {}

  FrameInstruction DecodeAt(uint64_t link_address) { return data_.arch().decode(CodeAt(link_address)); }
  bool HasCodeAt(uint64_t link_address, MachineCode code);

 private:
  // At least one whole instruction, if the segment has one there. It is valid until the next call.
  ByteReader CodeAt(uint64_t link_address);

  const UnwindData& data_;
  uint64_t block_address_ = 0;
  std::string block_;
};

}  // namespace xprof
