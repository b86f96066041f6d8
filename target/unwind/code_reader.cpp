#include "target/unwind/code_reader.h"

#include <cstring>

namespace xprof {

bool CodeReader::HasCodeAt(uint64_t link_address, MachineCode code) {
  const ByteReader in = CodeAt(link_address);
  return in.remaining() >= code.size() && std::memcmp(in.position(), code.begin(), code.size()) == 0;
}

ByteReader CodeReader::CodeAt(uint64_t link_address) {
  // A block starts some way before the address, since searches go backwards too.
  constexpr uint64_t kBlockBytes = 2048;
  constexpr uint64_t kBlockAlignment = kBlockBytes / 2;

  const uint64_t offset_in_block = link_address - block_address_;
  const bool segment_goes_on = block_.size() == kBlockBytes;
  const bool may_cut_instruction = offset_in_block + FrameInstruction::kMostBytes > block_.size();
  if (offset_in_block >= block_.size() || (segment_goes_on && may_cut_instruction)) {
    block_ = data_.ReadCodeBefore(link_address, link_address % kBlockAlignment);
    block_address_ = link_address - block_.size();
    block_ += data_.ReadCode(link_address, kBlockBytes - block_.size());
  }

  ByteReader code(block_);
  code.Skip(link_address - block_address_);
  return code;
}

}  // namespace xprof
