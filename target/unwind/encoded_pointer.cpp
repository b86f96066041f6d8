#include "target/unwind/encoded_pointer.h"

namespace xprof {
namespace {

// DW_EH_PE_*. The low bits of an encoding give the format, and the next ones what the value counts from.
enum PointerEncoding : uint8_t {
  kPeFormatBits = 0x0f,
  kPeAbsptr = 0x00,
  kPeUleb128 = 0x01,
  kPeUdata2 = 0x02,
  kPeUdata4 = 0x03,
  kPeUdata8 = 0x04,
  kPeSleb128 = 0x09,
  kPeSdata2 = 0x0a,
  kPeSdata4 = 0x0b,
  kPeSdata8 = 0x0c,
  kPeBaseBits = 0x70,
  kPePcrel = 0x10,
};

uint64_t SignExtended(int64_t value) { return static_cast<uint64_t>(value); }

}  // namespace

uint64_t EncodedPointerReader::ReadPointer(ByteReader& in, uint8_t encoding) const {
  const uint64_t field_address = section_address_ + static_cast<uint64_t>(in.position() - section_bytes_);
  const uint64_t number = ReadNumber(in, encoding);
  return (encoding & kPeBaseBits) == kPePcrel ? field_address + number : number;
}

uint64_t EncodedPointerReader::ReadNumber(ByteReader& in, uint8_t encoding) const {
  switch (encoding & kPeFormatBits) {
    case kPeAbsptr:
      return word_bytes_ == sizeof(uint32_t) ? in.Fixed<uint32_t>() : in.Fixed<uint64_t>();
    case kPeUleb128:
      return in.Varint();
    case kPeUdata2:
      return in.Fixed<uint16_t>();
    case kPeUdata4:
      return in.Fixed<uint32_t>();
    case kPeUdata8:
    case kPeSdata8:
      return in.Fixed<uint64_t>();
    case kPeSleb128:
      return SignExtended(in.SignedLeb128());
    case kPeSdata2:
      return SignExtended(in.Fixed<int16_t>());
    case kPeSdata4:
      return SignExtended(in.Fixed<int32_t>());
    default:
      in.Fail();
      return 0;
  }
}

}  // namespace xprof
