// Follows the opcode maps in volume 2, appendix A, of Intel's Software Developer's Manual.
#include <cstring>

#include "target/unwind/instruction.h"

namespace xprof {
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

class X86Decoder {
 public:
  explicit X86Decoder(ByteReader code) : in_(code), size_(code.remaining()) {}

  FrameInstruction Decode() {
    ReadPrefixesAndOpcode();
    ReadOperands(OperandForm());
    result_.length = size_ - in_.remaining();
    if (!in_.ok() || result_.length > FrameInstruction::kMostBytes) {
      result_.flow = Flow::kInvalid;
    } else if (map_ == kOneByteMap) {
      DescribeFlow();
      DescribeEffects();
    } else if (map_ == kTwoByteMap && !is_vector_) {
      DescribeTwoByteOpcode();
    }
    return result_;
  }

 private:
  // Numbered as in a VEX prefix.
  enum OpcodeMap : unsigned { kOneByteMap, kTwoByteMap, kMap0f38, kMap0f3a };
  enum RexBit : uint8_t { kRexB = 1, kRexX = 2, kRexR = 4, kRexW = 8 };
  static constexpr FrameRegister kSp = FrameRegister::kSp;
  static constexpr FrameRegister kFp = FrameRegister::kFp;
  static constexpr FrameRegister kOther = FrameRegister::kOther;

  uint8_t Byte() { return in_.Fixed<uint8_t>(); }

  void ReadPrefixesAndOpcode() {
    for (opcode_ = Byte(); kOneByteOperands[opcode_] == 'p'; opcode_ = Byte()) {
      rex_ = (opcode_ & 0xf0) == 0x40 ? opcode_ : 0;
      has_short_operands_ |= opcode_ == 0x66;
      has_short_addresses_ |= opcode_ == 0x67;
    }
    switch (opcode_) {
      case 0x0f:
        return ReadEscapedOpcode();
      case 0xc5:  // Two-byte VEX.
        return ReadVectorOpcode(kTwoByteMap, 1);
      case 0xc4:  // Three-byte VEX.
        return ReadVectorOpcode(Byte() & 0x1f, 1);
      case 0x62:  // EVEX, and Knights Corner's MVEX.
        return ReadVectorOpcode(Byte() & 0x07, 2);
      default:
        return;
    }
  }

  void ReadEscapedOpcode() {
    map_ = kTwoByteMap;
    opcode_ = Byte();
    if (opcode_ != 0x38 && opcode_ != 0x3a) return;
    map_ = opcode_ == 0x38 ? kMap0f38 : kMap0f3a;
    opcode_ = Byte();
  }

  void ReadVectorOpcode(unsigned map, size_t prefix_bytes_left) {
    if (map == kOneByteMap) in_.Fail();
    is_vector_ = true;
    map_ = map;
    in_.Skip(prefix_bytes_left);
    opcode_ = Byte();
  }

  char OperandForm() const {
    if (map_ == kOneByteMap) return kOneByteOperands[opcode_];
    if (map_ != kTwoByteMap) return map_ == kMap0f3a ? 'B' : 'm';
    const char form = kTwoByteOperands[opcode_];
    return is_vector_ && form == 'x' ? 'm' : form;
  }

  void ReadOperands(char form) {
    if (std::strchr("mBZtT", form) != nullptr) ReadModRm();
    const bool is_test = extension_ <= 1;
    const size_t operand_bytes = has_short_operands_ && !is_wide() ? 2 : 4;
    switch (form) {
      case 'b':
      case 'B':
        return ReadImmediate(1);
      case 'w':
        return ReadImmediate(2);
      case 'e':
        return in_.Skip(3);
      case 'd':
        return ReadImmediate(4);
      case 'z':
      case 'Z':
        return ReadImmediate(operand_bytes);
      case 'v':
        return in_.Skip(is_wide() ? 8 : operand_bytes);
      case 'a':
        return in_.Skip(has_short_addresses_ ? 4 : 8);
      case 't':
        return in_.Skip(is_test ? 1 : 0);
      case 'T':
        return in_.Skip(is_test ? operand_bytes : 0);
      case 'x':
        return in_.Fail();
      default:
        return;
    }
  }

  void ReadImmediate(size_t bytes) { immediate_ = ReadSigned(bytes); }

  int64_t ReadSigned(size_t bytes) {
    if (bytes == 1) return int64_t{in_.Fixed<int8_t>()};
    return bytes == 2 ? in_.Fixed<int16_t>() : in_.Fixed<int32_t>();
  }

  void ReadModRm() {
    constexpr unsigned kHasSib = 4;
    constexpr unsigned kNoIndex = 4;
    constexpr unsigned kNoBase = 5;
    const uint8_t modrm = Byte();
    const unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    extension_ = modrm >> 3 & 7;
    reg_ = RegisterOf(extension_, kRexR);
    if (mode == 3) {
      rm_ = RegisterOf(base, kRexB);
      return;
    }
    is_pc_relative_ = mode == 0 && base == kNoBase;
    bool has_index = false;
    if (base == kHasSib) {
      const uint8_t sib = Byte();
      base = sib & 7;
      has_index = (sib >> 3 & 7) != kNoIndex || (rex_ & kRexX) != 0;
    }
    const bool has_base = mode != 0 || base != kNoBase;
    if (mode == 1) displacement_ = ReadSigned(1);
    if (mode == 2 || !has_base) displacement_ = ReadSigned(4);
    if (has_base && !has_index) base_ = RegisterOf(base, kRexB);
    has_memory_operand_ = true;
  }

  FrameRegister RegisterOf(unsigned low_bits, RexBit high_bit) const {
    constexpr unsigned kRsp = 4;
    constexpr unsigned kRbp = 5;
    if ((rex_ & high_bit) != 0) return kOther;
    if (low_bits == kRsp) return kSp;
    return low_bits == kRbp ? kFp : kOther;
  }

  bool is_wide() const { return (rex_ & kRexW) != 0; }

  void GoTo(Flow flow) {
    result_.flow = flow;
    result_.distance = immediate_;
  }

  void DescribeFlow() {
    const bool is_conditional = (opcode_ & 0xf0) == 0x70 || (opcode_ & 0xfc) == 0xe0;  // Jcc; LOOP, JRCXZ
    if (is_conditional) return GoTo(Flow::kBranch);
    switch (opcode_) {
      case 0xe8:
        return GoTo(Flow::kCall);
      case 0xe9:
      case 0xeb:
        return GoTo(Flow::kJump);
      case 0xc2:
      case 0xc3:
        return GoTo(Flow::kReturn);
      case 0xca:  // Far returns.
      case 0xcb:
      case 0xcf:
      case 0xcc:  // INT3
      case 0xf4:  // HLT
        return GoTo(Flow::kTrap);
      case 0xff:
        if (extension_ == 2) GoTo(Flow::kIndirectCall);
        if (extension_ == 4) GoTo(is_pc_relative_ ? Flow::kLinkageJump : Flow::kIndirectJump);
        return;
      default:
        result_.is_padding = opcode_ == 0x90;
    }
  }

  void DescribeTwoByteOpcode() {
    if ((opcode_ & 0xf0) == 0x80) GoTo(Flow::kBranch);
    if (opcode_ == 0x0b) GoTo(Flow::kTrap);                   // UD2
    result_.is_padding = opcode_ == 0x1f || opcode_ == 0x1e;  // NOP, ENDBR64
    const bool is_conditional_move = (opcode_ & 0xf0) == 0x40;
    const bool is_extending_move = (opcode_ & 0xf6) == 0xb6;
    if (is_conditional_move || is_extending_move) result_.Clobber(reg_);
  }

  // Only the usual ways to write rsp and rbp are known. A function that uses rbp for data saves it first.
  void DescribeEffects() {
    if (opcode_ < 0x40) return DescribeArithmetic();
    const FrameRegister in_opcode = RegisterOf(opcode_ & 7, kRexB);
    if ((opcode_ & 0xf8) == 0x50) return Push(in_opcode);
    if ((opcode_ & 0xf8) == 0x58) return Pop(in_opcode);
    if ((opcode_ & 0xf8) == 0xb8) return result_.Clobber(in_opcode);  // MOV of a constant.
    if ((opcode_ & 0xf8) == 0x90) return result_.Clobber(in_opcode);  // XCHG with rax.
    switch (opcode_) {
      case 0x68:
      case 0x6a:
      case 0x9c:
        return Push(kOther);
      case 0x8f:
      case 0x9d:
        return Pop(rm_);
      case 0xff:
        if (extension_ == 6) Push(rm_);
        return;
      case 0x81:
      case 0x83:
        return DescribeArithmeticWithConstant();
      case 0x87:  // XCHG
        result_.Clobber(reg_);
        return result_.Clobber(rm_);
      case 0x89:  // MOV from a register.
        if (!is_wide()) return result_.Clobber(rm_);
        return has_memory_operand_ ? result_.Store(reg_, base_, displacement_) : result_.Move(rm_, reg_, 0);
      case 0x8b:  // MOV to a register.
        if (!is_wide()) return result_.Clobber(reg_);
        return has_memory_operand_ ? result_.Load(reg_, base_, displacement_) : result_.Move(reg_, rm_, 0);
      case 0x8d:  // LEA
        return result_.Move(reg_, is_wide() ? base_ : kOther, displacement_);
      case 0x63:  // MOVSXD
        return result_.Clobber(reg_);
      case 0xc7:  // MOV of a constant.
        return result_.Clobber(rm_);
      case 0xc8:  // ENTER
        result_.Store(kFp, kSp, -8);
        result_.Move(kFp, kSp, -8);
        return result_.Clobber(kSp);
      case 0xc9:  // LEAVE
        result_.Move(kSp, kFp, 0);
        return Pop(kFp);
      default:
        return;
    }
  }

  // ADD, OR, ADC, SBB, AND, SUB, XOR and CMP, on whole registers.
  void DescribeArithmetic() {
    const bool is_comparison = opcode_ >= 0x38;
    if (is_comparison) return;
    if ((opcode_ & 7) == 1) result_.Clobber(rm_);
    if ((opcode_ & 7) == 3) result_.Clobber(reg_);
  }

  void DescribeArithmeticWithConstant() {
    enum Extension : unsigned { kAdd = 0, kSubtract = 5, kCompare = 7 };
    if (extension_ == kCompare) return;
    if (is_wide() && extension_ == kAdd) return result_.Move(rm_, rm_, immediate_);
    if (is_wide() && extension_ == kSubtract) return result_.Move(rm_, rm_, -immediate_);
    result_.Clobber(rm_);
  }

  void Push(FrameRegister source) {
    result_.Store(source, kSp, -8);
    result_.Move(kSp, kSp, -8);
  }

  void Pop(FrameRegister destination) {
    result_.Load(destination, kSp, 0);
    result_.Move(kSp, kSp, 8);
  }

  ByteReader in_;
  const size_t size_;
  FrameInstruction result_;

  uint8_t rex_ = 0;
  bool has_short_operands_ = false;
  bool has_short_addresses_ = false;
  bool is_vector_ = false;
  unsigned map_ = kOneByteMap;
  uint8_t opcode_ = 0;
  int64_t immediate_ = 0;

  // The parts of ModR/M.
  unsigned extension_ = 0;  // The reg field, where it is part of the opcode.
  FrameRegister reg_ = kOther;
  FrameRegister rm_ = kOther;  // Unless it is memory.
  bool has_memory_operand_ = false;
  bool is_pc_relative_ = false;
  FrameRegister base_ = kOther;  // Of an address without an index.
  int64_t displacement_ = 0;
};

constexpr FrameRegister X86Decoder::kSp;
constexpr FrameRegister X86Decoder::kFp;
constexpr FrameRegister X86Decoder::kOther;

}  // namespace

FrameInstruction DecodeX86(ByteReader code) { return X86Decoder(code).Decode(); }

}  // namespace xprof
