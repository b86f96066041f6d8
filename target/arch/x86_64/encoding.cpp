#include "target/arch/x86_64/encoding.h"

#include <cstring>

#include "target/arch/x86_64/opcodes.h"

namespace xprof {
namespace x86_64 {
namespace {

// What follows each opcode, in rows of 16:
//   .  nothing      m  ModR/M                  b  a byte        B  ModR/M and a byte
//   w  two bytes    e  three bytes             d  four bytes    a  an address
//   z  two or four bytes, by operand size      Z  ModR/M and z  v  z, or eight bytes with REX.W
//   t  ModR/M, and a byte if it is TEST        T  ModR/M, and z if it is TEST
//   p  it is a prefix                          x  it is invalid
constexpr char kOneByteOperands[] =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp"
    "................"
    "xxxmppppzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx."
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbddxb...."
    "p.pp..tT......mm";

constexpr char kTwoByteOperands[] =
    "mmmmx.....x.xm.B"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmxxmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "...mBmmm...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

constexpr char kFormsWithModRm[] = "mBZtT";

class EncodingReader {
 public:
  explicit EncodingReader(ByteReader code) : in_(code), available_bytes_(code.remaining()) {}

  Encoding Read() {
    ReadPrefixes();
    ReadRestOfOpcode();
    result_.is_wide = (rex_ & kRexW) != 0;
    result_.opcode_register = RegisterOf(result_.opcode & kRegisterBits, kRexB);

    const char form = OperandForm();
    if (std::strchr(kFormsWithModRm, form) != nullptr) ReadModRm();
    ReadImmediate(form);

    result_.length = available_bytes_ - in_.remaining();
    result_.is_valid = in_.ok() && result_.length <= FrameInstruction::kMostBytes;
    return result_;
  }

 private:
  enum RexBit : uint8_t { kRexB = 1, kRexX = 2, kRexR = 4, kRexW = 8 };
  static constexpr unsigned kRegisterBits = 7;

  uint8_t ReadByte() { return in_.Fixed<uint8_t>(); }

  int64_t ReadSigned(size_t bytes) {
    if (bytes == sizeof(int8_t)) return int64_t{in_.Fixed<int8_t>()};
    if (bytes == sizeof(int16_t)) return in_.Fixed<int16_t>();
    return in_.Fixed<int32_t>();
  }

  // Also reads the byte after them, as the opcode.
  void ReadPrefixes() {
    uint8_t byte = ReadByte();
    while (kOneByteOperands[byte] == 'p') {
      rex_ = kRexPrefix.Has(byte) ? byte : 0;  // REX counts only as the last prefix.
      if (byte == kOperandSizePrefix) has_short_operands_ = true;
      if (byte == kAddressSizePrefix) has_short_addresses_ = true;
      byte = ReadByte();
    }
    result_.opcode = byte;
  }

  void ReadRestOfOpcode() {
    constexpr unsigned kVexMapBits = 0x1f;
    constexpr unsigned kEvexMapBits = 0x07;
    switch (result_.opcode) {
      case kTwoByteEscape:
        ReadEscapedOpcode();
        break;
      case kTwoByteVex:
        ReadVectorOpcode(kTwoByteMap, /*prefix_bytes_left=*/1);
        break;
      case kThreeByteVex:
        ReadVectorOpcode(ReadByte() & kVexMapBits, /*prefix_bytes_left=*/1);
        break;
      case kEvex:
        ReadVectorOpcode(ReadByte() & kEvexMapBits, /*prefix_bytes_left=*/2);
        break;
      default:
        break;
    }
  }

  void ReadEscapedOpcode() {
    result_.map = kTwoByteMap;
    result_.opcode = ReadByte();
    if (result_.opcode != kEscape38 && result_.opcode != kEscape3a) return;

    result_.map = result_.opcode == kEscape38 ? kMap0f38 : kMap0f3a;
    result_.opcode = ReadByte();
  }

  void ReadVectorOpcode(unsigned map, size_t prefix_bytes_left) {
    result_.is_vector = true;
    result_.map = map;
    in_.Skip(prefix_bytes_left);
    result_.opcode = ReadByte();
    if (map == kOneByteMap && !IsMaskBranch(result_)) in_.Fail();
  }

  // One of the letters of the tables above.
  char OperandForm() const {
    if (result_.map == kOneByteMap) return kOneByteOperands[result_.opcode];
    if (result_.map == kMap0f3a) return 'B';
    if (result_.map != kTwoByteMap) return 'm';

    // Vector instructions use opcodes that are invalid without their prefix.
    const char form = kTwoByteOperands[result_.opcode];
    return result_.is_vector && form == 'x' ? 'm' : form;
  }

  void ReadModRm() {
    const ModRm modrm(ReadByte());
    result_.extension = modrm.reg;
    result_.reg = RegisterOf(modrm.reg, kRexR);
    if (modrm.mode == ModRm::kRegister) {
      result_.rm = RegisterOf(modrm.rm, kRexB);
    } else {
      ReadMemoryOperand(modrm);
    }
  }

  void ReadMemoryOperand(ModRm modrm) {
    result_.has_memory_operand = true;
    result_.is_pc_relative = modrm.mode == ModRm::kNoDisplacement && modrm.rm == ModRm::kNoBase;

    unsigned base = modrm.rm;
    bool has_index = false;
    if (modrm.rm == ModRm::kHasSib) {
      const Sib sib(ReadByte());
      base = sib.base;
      has_index = sib.index != Sib::kNoIndex || (rex_ & kRexX) != 0;
    }
    const bool has_base = modrm.mode != ModRm::kNoDisplacement || base != ModRm::kNoBase;
    if (has_base && !has_index) result_.base = RegisterOf(base, kRexB);

    if (modrm.mode == ModRm::kByteDisplacement) {
      result_.displacement = ReadSigned(sizeof(int8_t));
    } else if (modrm.mode == ModRm::kLongDisplacement || !has_base) {
      result_.displacement = ReadSigned(sizeof(int32_t));
    }
  }

  void ReadImmediate(char form) {
    const bool is_test = result_.extension <= 1;  // TEST has the first two extensions of its group.
    const size_t operand_bytes = has_short_operands_ && !result_.is_wide ? sizeof(int16_t) : sizeof(int32_t);
    switch (form) {
      case 'b':
      case 'B':
        result_.immediate = ReadSigned(sizeof(int8_t));
        break;
      case 'w':
        result_.immediate = ReadSigned(sizeof(int16_t));
        break;
      case 'd':
        result_.immediate = ReadSigned(sizeof(int32_t));
        break;
      case 'z':
      case 'Z':
        result_.immediate = ReadSigned(operand_bytes);
        break;
      case 'e':
        in_.Skip(sizeof(int16_t) + sizeof(int8_t));
        break;
      case 'v':
        in_.Skip(result_.is_wide ? sizeof(int64_t) : operand_bytes);
        break;
      case 'a':
        in_.Skip(has_short_addresses_ ? sizeof(uint32_t) : sizeof(uint64_t));
        break;
      case 't':
        if (is_test) in_.Skip(sizeof(int8_t));
        break;
      case 'T':
        if (is_test) in_.Skip(operand_bytes);
        break;
      case 'x':
        in_.Fail();
        break;
      default:
        break;
    }
  }

  FrameRegister RegisterOf(unsigned low_bits, RexBit high_bit) const {
    constexpr unsigned kEncodedRsp = 4;
    constexpr unsigned kEncodedRbp = 5;
    if ((rex_ & high_bit) != 0) return FrameRegister::kOther;
    if (low_bits == kEncodedRsp) return FrameRegister::kSp;
    if (low_bits == kEncodedRbp) return FrameRegister::kFp;
    return FrameRegister::kOther;
  }

  ByteReader in_;
  const size_t available_bytes_;
  uint8_t rex_ = 0;
  bool has_short_operands_ = false;
  bool has_short_addresses_ = false;
  Encoding result_;
};

}  // namespace

bool IsMaskBranch(const Encoding& encoding) {
  constexpr uint8_t kShortJkzd = 0x74;
  constexpr uint8_t kNearJkzd = 0x84;
  const unsigned without_negation = encoding.opcode & ~1U;
  if (!encoding.is_vector) return false;
  if (encoding.map == kOneByteMap) return without_negation == kShortJkzd;
  return encoding.map == kTwoByteMap && without_negation == kNearJkzd;
}

Encoding ReadEncoding(ByteReader code) { return EncodingReader(code).Read(); }

}  // namespace x86_64
}  // namespace xprof
