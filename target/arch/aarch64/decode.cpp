// What an A64 instruction does to the flow of control and to the frame.
#include "target/arch/aarch64/decoders.h"
#include "target/arch/aarch64/encoding.h"

namespace xprof {
namespace aarch64 {
namespace {

// The top-level classes.
constexpr Pattern kUdf{0xffff0000, 0x00000000};
constexpr Pattern kBranchOrSystem{0x1c000000, 0x14000000};
constexpr Pattern kDataWithImmediate{0x1c000000, 0x10000000};
constexpr Pattern kDataWithRegisters{0x0e000000, 0x0a000000};
constexpr Pattern kLoadOrStorePair{0x3a000000, 0x28000000};
constexpr Pattern kLoadOrStoreRegister{0x3a000000, 0x38000000};
constexpr Pattern kAddvlOrAddpl{0xffa0f000, 0x04205000};           // With their streaming forms.
constexpr Pattern kStructuresPostIndexed{0xbe800000, 0x0c800000};  // LD1, ST1 and their like.

// Members of those classes.
constexpr Pattern kBranchToRegister{0xfe000000, 0xd6000000};
constexpr Pattern kBrk{0xffe0001f, 0xd4200000};
constexpr Pattern kHlt{0xffe0001f, 0xd4400000};
constexpr Pattern kNop{0xffffffff, 0xd503201f};
constexpr Pattern kAddOrSubImmediate{0xbf800000, 0x91000000};  // Of 64 bits, and without flags.
constexpr Pattern kLogicalImmediate{0x1f800000, 0x12000000};
constexpr Pattern kAndsImmediate{0x7f800000, 0x72000000};
constexpr Pattern kAddOrSubExtended{0x3fe00000, 0x0b200000};  // Without flags.
constexpr Pattern kTransfersWholeRegister{0xc4800000, 0xc0000000};

// Registers.
constexpr BitField kRd{0, 5};  // The destination.
constexpr BitField kRn{5, 5};  // The first source, or the base of an address.
constexpr BitField kRt{0, 5};  // What is loaded or stored.
constexpr BitField kRt2{10, 5};

// Fields of all loads and stores.
constexpr BitField kIsLoad{22, 1};
constexpr BitField kIsVector{26, 1};

constexpr int64_t kRegisterBytes = 8;

enum RegisterNumber : uint32_t {
  kIp0 = 16,  // The linker's stubs jump through these two.
  kIp1 = 17,
  kFramePointer = 29,
  kLinkRegister = 30,
  kSpOrZero = 31,  // The stack pointer in some fields, and the zero register in others.
};

class Decoder {
 public:
  explicit Decoder(InstructionWord word) : word_(word) {}

  FrameInstruction Run() {
    result_.length = kInstructionBytes;
    if (word_.Is(kUdf)) {
      result_.flow = Flow::kTrap;
    } else if (word_.Is(kBranchOrSystem)) {
      DescribeBranchOrSystem();
    } else if (word_.Is(kDataWithImmediate)) {
      DescribeDataWithImmediate();
    } else if (word_.Is(kDataWithRegisters)) {
      result_.Clobber(word_.Is(kAddOrSubExtended) ? RegisterOrSp(kRd) : RegisterOrZero(kRd));
    } else if (word_.Is(kLoadOrStorePair)) {
      DescribePair();
    } else if (word_.Is(kLoadOrStoreRegister)) {
      DescribeSingleTransfer();
    } else if (word_.Is(kAddvlOrAddpl)) {
      result_.Clobber(RegisterOrSp(kRd));
    } else if (word_.Is(kStructuresPostIndexed)) {
      result_.Clobber(RegisterOrSp(kRn));
    }
    return result_;
  }

 private:
  FrameRegister RegisterOrZero(BitField field) const {
    const uint32_t number = word_.Get(field);
    if (number == kFramePointer) return FrameRegister::kFp;
    if (number == kLinkRegister) return FrameRegister::kLink;
    return FrameRegister::kOther;
  }

  FrameRegister RegisterOrSp(BitField field) const {
    return word_.Get(field) == kSpOrZero ? FrameRegister::kSp : RegisterOrZero(field);
  }

  void GoTo(Flow flow, BitField distance) {
    result_.flow = flow;
    result_.distance = DistanceFromEnd(word_, distance);
  }

  void DescribeBranchOrSystem() {
    if (word_.Is(kB)) {
      GoTo(Flow::kJump, kImm26);
    } else if (word_.Is(kBl)) {
      GoTo(Flow::kCall, kImm26);
    } else if (word_.Is(kBCondOrBcCond) || word_.Is(kCbzOrCbnz)) {
      GoTo(Flow::kBranch, kImm19);
    } else if (word_.Is(kTbzOrTbnz)) {
      GoTo(Flow::kBranch, kImm14);
    } else if (word_.Is(kBranchToRegister)) {
      result_.flow = FlowThroughRegister();
    } else if (word_.Is(kBrk) || word_.Is(kHlt)) {
      result_.flow = Flow::kTrap;
    } else {
      result_.is_padding = word_.Is(kNop);
    }
  }

  // BR, BLR and RET each have forms that authenticate the address, with the same low bits of the opcode.
  Flow FlowThroughRegister() const {
    constexpr BitField kOpcode{21, 3};
    enum BranchOpcode : uint32_t { kBr, kBlr, kRet };
    const uint32_t target = word_.Get(kRn);
    switch (word_.Get(kOpcode)) {
      case kBr:
        return target == kIp0 || target == kIp1 ? Flow::kLinkageJump : Flow::kIndirectJump;
      case kBlr:
        return Flow::kIndirectCall;
      case kRet:  // RETAA and RETAB have all ones in the field.
        return target >= kLinkRegister ? Flow::kReturn : Flow::kIndirectJump;
      default:
        return Flow::kTrap;
    }
  }

  void DescribeDataWithImmediate() {
    if (word_.Is(kAddOrSubImmediate)) {
      constexpr BitField kImm12{10, 12};
      constexpr BitField kIsShifted{22, 1};
      constexpr BitField kSubtracts{30, 1};
      int64_t amount = word_.Get(kImm12);
      if (word_.IsSet(kIsShifted)) amount <<= kImm12.count;
      result_.Move(RegisterOrSp(kRd), RegisterOrSp(kRn), word_.IsSet(kSubtracts) ? -amount : amount);
      return;
    }
    const bool may_write_sp = word_.Is(kLogicalImmediate) && !word_.Is(kAndsImmediate);
    result_.Clobber(may_write_sp ? RegisterOrSp(kRd) : RegisterOrZero(kRd));
  }

  // LDP and STP.
  void DescribePair() {
    constexpr BitField kImm7{15, 7};
    constexpr BitField kIndexing{23, 2};
    constexpr BitField kVectorSize{30, 2};
    constexpr BitField kIsWide{31, 1};
    constexpr int64_t kSmallestRegisterBytes = 4;
    enum Indexing : uint32_t { kPostIndex = 1, kPreIndex = 3 };

    const bool is_vector = word_.IsSet(kIsVector);
    const int64_t scale = kSmallestRegisterBytes << word_.Get(is_vector ? kVectorSize : kIsWide);
    const int64_t offset = word_.GetSigned(kImm7) * scale;
    const uint32_t indexing = word_.Get(kIndexing);
    const FrameRegister base = RegisterOrSp(kRn);

    if (!is_vector) {
      const int64_t first_offset = indexing == kPostIndex ? 0 : offset;
      const FrameRegister tracked_base = word_.IsSet(kIsWide) ? base : FrameRegister::kOther;
      // The second register goes first, since "ldp x29, x30, [x29]" overwrites its base.
      Transfer(RegisterOrZero(kRt2), tracked_base, first_offset + kRegisterBytes);
      Transfer(RegisterOrZero(kRt), tracked_base, first_offset);
    }
    if (indexing == kPostIndex || indexing == kPreIndex) result_.Move(base, base, offset);
  }

  // LDR and STR.
  void DescribeSingleTransfer() {
    constexpr BitField kImm9{12, 9};
    constexpr BitField kImm12{10, 12};
    constexpr BitField kWritesBack{10, 1};
    constexpr BitField kIsPreIndex{11, 1};
    constexpr BitField kHasRegisterOperand{21, 1};
    constexpr BitField kHasScaledOffset{24, 1};

    const bool has_scaled_offset = word_.IsSet(kHasScaledOffset);
    const bool has_small_offset = !has_scaled_offset && !word_.IsSet(kHasRegisterOperand);
    const bool writes_back = has_small_offset && word_.IsSet(kWritesBack);
    const bool is_post_index = writes_back && !word_.IsSet(kIsPreIndex);
    const int64_t offset = has_scaled_offset ? kRegisterBytes * word_.Get(kImm12) : word_.GetSigned(kImm9);
    const FrameRegister base = RegisterOrSp(kRn);

    if (!word_.IsSet(kIsVector)) {
      const bool is_tracked = word_.Is(kTransfersWholeRegister) && (has_scaled_offset || has_small_offset);
      Transfer(RegisterOrZero(kRt), is_tracked ? base : FrameRegister::kOther, is_post_index ? 0 : offset);
    }
    if (writes_back) result_.Move(base, base, offset);
  }

  void Transfer(FrameRegister subject, FrameRegister base, int64_t offset) {
    if (word_.IsSet(kIsLoad)) {
      result_.Load(subject, base, offset);
    } else {
      result_.Store(subject, base, offset);
    }
  }

  const InstructionWord word_;
  FrameInstruction result_;
};

}  // namespace

FrameInstruction Decode(ByteReader code) {
  const InstructionWord word(code.Fixed<uint32_t>());
  FrameInstruction instruction = Decoder(word).Run();
  if (!code.ok()) instruction.flow = Flow::kInvalid;
  return instruction;
}

}  // namespace aarch64
}  // namespace xprof
