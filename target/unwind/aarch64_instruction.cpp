// Follows "A64 instruction set encoding" in the Arm Architecture Reference Manual.
#include "target/unwind/instruction.h"

namespace xprof {
namespace {

class Aarch64Decoder {
 public:
  explicit Aarch64Decoder(uint32_t word) : word_(word) {}

  FrameInstruction Decode() {
    result_.length = sizeof word_;
    if (Is(0xffff0000, 0)) {  // UDF
      result_.flow = Flow::kTrap;
    } else if (Is(0x1c000000, 0x14000000)) {
      DescribeBranch();
    } else if (Is(0x1c000000, 0x10000000)) {
      DescribeDataWithConstant();
    } else if (Is(0x0e000000, 0x0a000000)) {
      DescribeDataWithRegisters();
    } else if (Is(0x3a000000, 0x28000000)) {
      DescribePair();
    } else if (Is(0x3a000000, 0x38000000)) {
      DescribeSingleTransfer();
    } else if (Is(0xffa0f000, 0x04205000)) {  // ADDVL and ADDPL, with their streaming forms.
      result_.Clobber(RegisterOrSp(0));
    } else if (Is(0xbe800000, 0x0c800000)) {  // LD1, ST1 and their like, with a post-index.
      result_.Clobber(RegisterOrSp(5));
    }
    return result_;
  }

 private:
  bool Is(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }
  uint32_t Bits(unsigned lowest, unsigned count) const { return word_ >> lowest & ((1U << count) - 1); }

  int64_t SignedBits(unsigned lowest, unsigned count) const {
    const int64_t sign = int64_t{1} << (count - 1);
    return (Bits(lowest, count) ^ sign) - sign;
  }

  // Number 31 is the zero register in some fields, and the stack pointer in others.
  FrameRegister RegisterOrZero(unsigned lowest) const {
    const uint32_t number = Bits(lowest, 5);
    if (number == 29) return FrameRegister::kFp;
    return number == 30 ? FrameRegister::kLink : FrameRegister::kOther;
  }

  FrameRegister RegisterOrSp(unsigned lowest) const {
    return Bits(lowest, 5) == 31 ? FrameRegister::kSp : RegisterOrZero(lowest);
  }

  void GoTo(Flow flow, int64_t words) {
    result_.flow = flow;
    result_.distance = 4 * (words - 1);
  }

  void DescribeBranch() {
    if (Is(0xfc000000, 0x14000000)) return GoTo(Flow::kJump, SignedBits(0, 26));
    if (Is(0xfc000000, 0x94000000)) return GoTo(Flow::kCall, SignedBits(0, 26));
    if (Is(0xff000000, 0x54000000)) return GoTo(Flow::kBranch, SignedBits(5, 19));  // B.cond
    if (Is(0x7e000000, 0x34000000)) return GoTo(Flow::kBranch, SignedBits(5, 19));  // CBZ, CBNZ
    if (Is(0x7e000000, 0x36000000)) return GoTo(Flow::kBranch, SignedBits(5, 14));  // TBZ, TBNZ
    if (Is(0xfe000000, 0xd6000000)) result_.flow = FlowThroughRegister();
    if (Is(0xffe0001f, 0xd4200000) || Is(0xffe0001f, 0xd4400000)) result_.flow = Flow::kTrap;  // BRK, HLT
    result_.is_padding = word_ == 0xd503201f;                                                  // NOP
  }

  // Each has forms that authenticate the address.
  Flow FlowThroughRegister() const {
    enum BranchOpcode : uint32_t { kBr, kBlr, kRet };
    const uint32_t target = Bits(5, 5);
    switch (Bits(21, 3)) {
      case kBr:
        return target == 16 || target == 17 ? Flow::kLinkageJump : Flow::kIndirectJump;
      case kBlr:
        return Flow::kIndirectCall;
      case kRet:
        return target >= 30 ? Flow::kReturn : Flow::kIndirectJump;  // RETAA has 31 there.
      default:
        return Flow::kTrap;
    }
  }

  void DescribeDataWithConstant() {
    if (Is(0xbf800000, 0x91000000)) {  // ADD and SUB, of 64 bits and without flags.
      const int64_t amount = int64_t{Bits(10, 12)} << (12 * Bits(22, 1));
      const bool subtracts = Bits(30, 1) != 0;
      return result_.Move(RegisterOrSp(0), RegisterOrSp(5), subtracts ? -amount : amount);
    }
    const bool is_logical = Is(0x1f800000, 0x12000000);
    const bool sets_flags = Bits(29, 2) == 3;
    result_.Clobber(is_logical && !sets_flags ? RegisterOrSp(0) : RegisterOrZero(0));
  }

  void DescribeDataWithRegisters() {
    const bool is_extended_sum = Is(0x3fe00000, 0x0b200000);  // ADD and SUB, without flags.
    result_.Clobber(is_extended_sum ? RegisterOrSp(0) : RegisterOrZero(0));
  }

  // LDP and STP.
  void DescribePair() {
    enum Indexing : uint32_t { kPostIndex = 1, kPreIndex = 3 };
    const bool is_vector = Bits(26, 1) != 0;
    const bool is_wide = Bits(31, 1) != 0;
    const int64_t scale = int64_t{4} << (is_vector ? Bits(30, 2) : Bits(31, 1));
    const int64_t offset = SignedBits(15, 7) * scale;
    const uint32_t indexing = Bits(23, 2);
    const FrameRegister base = RegisterOrSp(5);
    if (!is_vector) {
      const int64_t first = indexing == kPostIndex ? 0 : offset;
      const FrameRegister tracked_base = is_wide ? base : FrameRegister::kOther;
      // The second goes first, since "ldp x29, x30, [x29]" overwrites its base.
      Transfer(RegisterOrZero(10), tracked_base, first + 8);
      Transfer(RegisterOrZero(0), tracked_base, first);
    }
    if (indexing == kPostIndex || indexing == kPreIndex) result_.Move(base, base, offset);
  }

  // LDR and STR.
  void DescribeSingleTransfer() {
    const bool is_vector = Bits(26, 1) != 0;
    const bool is_whole_register = Is(0xc4800000, 0xc0000000);
    const bool has_scaled_offset = Bits(24, 1) != 0;
    const bool has_small_offset = !has_scaled_offset && Bits(21, 1) == 0;
    const bool writes_back = has_small_offset && Bits(10, 1) != 0;
    const bool is_post_index = writes_back && Bits(11, 1) == 0;
    const int64_t offset = has_scaled_offset ? 8 * int64_t{Bits(10, 12)} : SignedBits(12, 9);
    const FrameRegister base = RegisterOrSp(5);
    if (!is_vector) {
      const bool is_tracked = is_whole_register && (has_scaled_offset || has_small_offset);
      Transfer(RegisterOrZero(0), is_tracked ? base : FrameRegister::kOther, is_post_index ? 0 : offset);
    }
    if (writes_back) result_.Move(base, base, offset);
  }

  void Transfer(FrameRegister subject, FrameRegister base, int64_t offset) {
    const bool is_load = Bits(22, 1) != 0;
    if (is_load) return result_.Load(subject, base, offset);
    result_.Store(subject, base, offset);
  }

  const uint32_t word_;
  FrameInstruction result_;
};

}  // namespace

FrameInstruction DecodeAarch64(ByteReader code) {
  FrameInstruction instruction = Aarch64Decoder(code.Fixed<uint32_t>()).Decode();
  if (!code.ok()) instruction.flow = Flow::kInvalid;
  return instruction;
}

}  // namespace xprof
