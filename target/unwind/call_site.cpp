#include "target/unwind/call_site.h"

#include <cstring>

namespace xprof {
namespace {

// The length of opcode FF with this ModR/M and SIB byte.
unsigned IndirectCallLength(uint8_t modrm, uint8_t sib) {
  const unsigned mode = modrm >> 6;
  const unsigned operand = modrm & 7;
  if (mode == 3) return 2;
  const unsigned length = operand == 4 ? 3 : 2;
  if (mode == 1) return length + 1;
  const bool has_no_base = operand == 5 || (operand == 4 && (sib & 7) == 5);
  return mode == 2 || has_no_base ? length + 4 : length;
}

CallSite X86CallBefore(const ByteSource& file, uint64_t return_offset) {
  constexpr unsigned kLongest = 7;
  uint8_t bytes[kLongest + 1] = {};
  CallSite call;
  if (!file.ReadAt(return_offset - kLongest, bytes, kLongest)) return call;
  int32_t distance = 0;
  std::memcpy(&distance, bytes + kLongest - 4, sizeof distance);
  call.may_be_direct = bytes[kLongest - 5] == 0xe8;
  call.distance = distance;
  for (unsigned length = 2; length <= kLongest; ++length) {
    const uint8_t* start = bytes + kLongest - length;
    const bool is_call = start[0] == 0xff && (start[1] >> 3 & 7) == 2;
    call.may_be_indirect |= is_call && IndirectCallLength(start[1], start[2]) == length;
  }
  return call;
}

CallSite Aarch64CallBefore(const ByteSource& file, uint64_t return_offset) {
  uint32_t word = 0;
  CallSite call;
  if (return_offset % 4 != 0 || !file.ReadAt(return_offset - 4, &word, sizeof word)) return call;
  call.may_be_direct = word >> 26 == 0x25;  // BL, with a signed 26-bit count of words.
  call.distance = int64_t{static_cast<int32_t>(word << 6) >> 4} - 4;
  call.may_be_indirect = (word & 0xfefff000) == 0xd63f0000;  // BLR and its authenticating forms.
  return call;
}

}  // namespace

CallSite CallBefore(Architecture architecture, const ByteSource& file, uint64_t return_offset) {
  return architecture == Architecture::kX86_64 ? X86CallBefore(file, return_offset)
                                               : Aarch64CallBefore(file, return_offset);
}

}  // namespace xprof
