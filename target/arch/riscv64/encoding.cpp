#include "target/arch/riscv64/encoding.h"

#include <initializer_list>

#include "target/arch/instruction_word.h"

namespace xprof {
namespace riscv64 {
namespace {

using OperationKind = Operation::Kind;

// The bits of an immediate are scattered. `places` is as the manual lists them: where each bit of the
// instruction belongs, from bit `highest` down.
int64_t Gather(InstructionWord word, unsigned highest, std::initializer_list<unsigned> places) {
  int64_t value = 0;
  unsigned bit = highest;
  for (const unsigned place : places) {
    value |= int64_t{word.Get({bit, 1})} << place;
    --bit;
  }
  return value;
}

// The first of the bits is the sign.
int64_t GatherSigned(InstructionWord word, unsigned highest, std::initializer_list<unsigned> places) {
  const int64_t sign = int64_t{1} << *places.begin();
  return (Gather(word, highest, places) ^ sign) - sign;
}

constexpr BitField kRd{7, 5};
constexpr int64_t kUpperUnit = 1 << 12;  // What the immediate of lui and auipc counts.

// Instructions of four bytes.

constexpr BitField kOpcode{0, 7};
constexpr BitField kFunct3{12, 3};
constexpr BitField kRs1{15, 5};
constexpr BitField kRs2{20, 5};
constexpr BitField kImm12{20, 12};
constexpr BitField kImm20{12, 20};

constexpr Pattern kAddi{0x0000707f, 0x00000013};
constexpr Pattern kAddiw{0x0000707f, 0x0000001b};
constexpr Pattern kLui{0x0000007f, 0x00000037};
constexpr Pattern kAuipc{0x0000007f, 0x00000017};
constexpr Pattern kAdd{0xfe00707f, 0x00000033};
constexpr Pattern kSub{0xfe00707f, 0x40000033};
constexpr Pattern kLd{0x0000707f, 0x00003003};
constexpr Pattern kSd{0x0000707f, 0x00003023};
constexpr Pattern kJal{0x0000007f, 0x0000006f};
constexpr Pattern kJalr{0x0000707f, 0x00000067};
constexpr Pattern kBranch{0x0000007f, 0x00000063};
constexpr Pattern kEcall{0xffffffff, 0x00000073};
constexpr Pattern kEbreak{0xffffffff, 0x00100073};
constexpr Pattern kUnimp{0xffffffff, 0xc0001073};
constexpr Pattern kLongerThanFourBytes{0x0000001f, 0x0000001f};  // No ratified instruction is.

// An instruction that is not known, as a vendor's own, is taken to write the register in the usual field.
bool WritesIntegerRegister(InstructionWord word) {
  enum Opcode : uint32_t {
    kLoadFp = 0x07,
    kMiscMem = 0x0f,
    kStore = 0x23,
    kStoreFp = 0x27,
    kMadd = 0x43,
    kMsub = 0x47,
    kNmsub = 0x4b,
    kNmadd = 0x4f,
    kOpFp = 0x53,
    kOpV = 0x57,
    kOpVectorCrypto = 0x77,
  };
  constexpr Pattern kFloatComparison{0xf8000000, 0xa0000000};
  constexpr Pattern kFloatToInteger{0xd8000000, 0xc0000000};   // fcvt, fmv.x and fclass.
  constexpr Pattern kVectorToInteger{0xfc007000, 0x40002000};  // vmv.x.s, vcpop and vfirst.
  constexpr uint32_t kSetVectorLength = 7;

  switch (word.Get(kOpcode)) {
    case kOpFp:
      return word.Is(kFloatComparison) || word.Is(kFloatToInteger);
    case kOpV:
      return word.Get(kFunct3) == kSetVectorLength || word.Is(kVectorToInteger);
    case kLoadFp:
    case kMiscMem:
    case kStore:
    case kStoreFp:
    case kMadd:
    case kMsub:
    case kNmsub:
    case kNmadd:
    case kOpVectorCrypto:
      return false;
    default:
      return true;
  }
}

Operation ReadFull(InstructionWord word) {
  const unsigned rd = word.Get(kRd);
  const unsigned rs1 = word.Get(kRs1);
  const unsigned rs2 = word.Get(kRs2);
  const int64_t immediate = word.GetSigned(kImm12);
  const int64_t upper = word.GetSigned(kImm20) * kUpperUnit;

  if (word.Is(kAddi)) return {OperationKind::kAddi, rd, rs1, kZero, immediate};
  if (word.Is(kAddiw)) return {OperationKind::kAddiw, rd, rs1, kZero, immediate};
  if (word.Is(kLui)) return {OperationKind::kLui, rd, kZero, kZero, upper};
  if (word.Is(kAuipc)) return {OperationKind::kAuipc, rd, kZero, kZero, upper};
  if (word.Is(kAdd)) return {OperationKind::kAdd, rd, rs1, rs2};
  if (word.Is(kSub)) return {OperationKind::kSub, rd, rs1, rs2};
  if (word.Is(kLd)) return {OperationKind::kLd, rd, rs1, kZero, immediate};
  if (word.Is(kJalr)) return {OperationKind::kJalr, rd, rs1, kZero, immediate};
  if (word.Is(kSd)) {
    const int64_t offset =
        GatherSigned(word, 31, {11, 10, 9, 8, 7, 6, 5}) + Gather(word, 11, {4, 3, 2, 1, 0});
    return {OperationKind::kSd, kZero, rs1, rs2, offset};
  }
  if (word.Is(kJal)) {
    const int64_t distance =
        GatherSigned(word, 31, {20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 19, 18, 17, 16, 15, 14, 13, 12});
    return {OperationKind::kJal, rd, kZero, kZero, distance};
  }
  if (word.Is(kBranch)) {
    const int64_t distance =
        GatherSigned(word, 31, {12, 10, 9, 8, 7, 6, 5}) + Gather(word, 11, {4, 3, 2, 1, 11});
    return {OperationKind::kBranch, kZero, rs1, rs2, distance};
  }
  if (word.Is(kEcall)) return {OperationKind::kOther, kA0};
  if (word.Is(kEbreak) || word.Is(kUnimp)) return {OperationKind::kTrap};
  if (word.Is(kLongerThanFourBytes)) return {OperationKind::kInvalid};
  return {OperationKind::kOther, WritesIntegerRegister(word) ? rd : unsigned{kZero}};
}

// Compressed instructions. Their two lowest bits are the quadrant, and their three highest the function.

constexpr BitField kFunction{13, 3};

// A field of three bits names one of x8 to x15.
unsigned PopularRegister(InstructionWord word, unsigned lowest_bit) {
  return kS0 + word.Get({lowest_bit, 3});
}

Operation ReadQuadrant0(InstructionWord word) {
  enum Function : uint32_t { kAddi4spn = 0, kLw = 2, kCompressedLd = 3, kByteOrHalf = 4, kCompressedSd = 7 };
  constexpr BitField kStoresByteOrHalf{11, 1};
  const unsigned data = PopularRegister(word, 2);
  const unsigned base = PopularRegister(word, 7);
  const int64_t offset = Gather(word, 12, {5, 4, 3}) + Gather(word, 6, {7, 6});

  switch (word.Get(kFunction)) {
    case kAddi4spn: {
      const int64_t amount = Gather(word, 12, {5, 4, 9, 8, 7, 6, 2, 3});
      if (amount == 0) return {OperationKind::kTrap};  // So that zeros are no instruction.
      return {OperationKind::kAddi, data, kSp, kZero, amount};
    }
    case kLw:
      return {OperationKind::kOther, data};
    case kCompressedLd:
      return {OperationKind::kLd, data, base, kZero, offset};
    case kByteOrHalf:
      return {OperationKind::kOther, word.IsSet(kStoresByteOrHalf) ? unsigned{kZero} : data};
    case kCompressedSd:
      return {OperationKind::kSd, kZero, base, data, offset};
    default:
      return {OperationKind::kOther};
  }
}

Operation ReadQuadrant1(InstructionWord word) {
  enum Function : uint32_t { kCompressedAddi, kCompressedAddiw, kLi, kLuiOrAddi16sp, kArithmetic, kJ };
  const unsigned rd = word.Get(kRd);
  const int64_t immediate = GatherSigned(word, 12, {5}) + Gather(word, 6, {4, 3, 2, 1, 0});

  switch (word.Get(kFunction)) {
    case kCompressedAddi:
      return {OperationKind::kAddi, rd, rd, kZero, immediate};
    case kCompressedAddiw:
      return {OperationKind::kAddiw, rd, rd, kZero, immediate};
    case kLi:
      return {OperationKind::kAddi, rd, kZero, kZero, immediate};
    case kLuiOrAddi16sp:
      if (immediate == 0)
        return {OperationKind::kOther};  // As the push to a shadow stack. It writes nothing.
      if (rd != kSp) return {OperationKind::kLui, rd, kZero, kZero, immediate * kUpperUnit};
      return {OperationKind::kAddi, kSp, kSp, kZero,
              GatherSigned(word, 12, {9}) + Gather(word, 6, {4, 6, 8, 7, 5})};
    case kArithmetic:
      return {OperationKind::kOther, PopularRegister(word, 7)};
    case kJ:
      return {OperationKind::kJal, kZero, kZero, kZero,
              GatherSigned(word, 12, {11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5})};
    default: {  // beqz and bnez.
      const int64_t distance = GatherSigned(word, 12, {8, 4, 3}) + Gather(word, 6, {7, 6, 2, 1, 5});
      return {OperationKind::kBranch, kZero, PopularRegister(word, 7), kZero, distance};
    }
  }
}

// mv, add, jr, jalr and ebreak share one function.
Operation ReadRegisterOperation(InstructionWord word, unsigned rd, unsigned rs2) {
  constexpr BitField kAddsOrLinks{12, 1};
  const bool adds_or_links = word.IsSet(kAddsOrLinks);
  if (rs2 != kZero && adds_or_links) return {OperationKind::kAdd, rd, rd, rs2};
  if (rs2 != kZero) return {OperationKind::kAddi, rd, rs2};
  if (rd == kZero) return {OperationKind::kTrap};
  return {OperationKind::kJalr, adds_or_links ? kRa : kZero, rd};
}

Operation ReadQuadrant2(InstructionWord word) {
  enum Function : uint32_t { kSlli = 0, kLwsp = 2, kLdsp = 3, kWithRegisters = 4, kSdsp = 7 };
  constexpr BitField kCompressedRs2{2, 5};
  const unsigned rd = word.Get(kRd);
  const unsigned rs2 = word.Get(kCompressedRs2);

  switch (word.Get(kFunction)) {
    case kSlli:
    case kLwsp:
      return {OperationKind::kOther, rd};
    case kLdsp:
      return {OperationKind::kLd, rd, kSp, kZero, Gather(word, 12, {5}) + Gather(word, 6, {4, 3, 8, 7, 6})};
    case kWithRegisters:
      return ReadRegisterOperation(word, rd, rs2);
    case kSdsp:
      return {OperationKind::kSd, kZero, kSp, rs2, Gather(word, 12, {5, 4, 3, 8, 7, 6})};
    default:
      return {OperationKind::kOther};
  }
}

Operation ReadCompressed(InstructionWord word) {
  constexpr BitField kQuadrant{0, 2};
  if (word.Get(kQuadrant) == 0) return ReadQuadrant0(word);
  if (word.Get(kQuadrant) == 1) return ReadQuadrant1(word);
  return ReadQuadrant2(word);
}

}  // namespace

Operation ReadOperation(ByteReader& code) {
  const uint32_t low_half = code.Fixed<uint16_t>();
  const uint64_t length = InstructionBytes(static_cast<uint8_t>(low_half));
  const uint32_t high_half = length == kFullBytes ? code.Fixed<uint16_t>() : 0;
  const InstructionWord word(high_half << 16 | low_half);

  Operation operation = length == kFullBytes ? ReadFull(word) : ReadCompressed(word);
  operation.length = length;
  if (!code.ok()) operation.kind = OperationKind::kInvalid;
  return operation;
}

Operation ReadOperationOrFarJump(ByteReader& code) {
  const Operation first = ReadOperation(code);
  if (first.kind != OperationKind::kAuipc || first.destination == kZero) return first;

  ByteReader rest = code;
  const Operation second = ReadOperation(rest);
  if (second.kind != OperationKind::kJalr || second.source != first.destination) return first;

  code = rest;
  Operation jump{OperationKind::kJal, second.destination};
  jump.immediate = first.immediate + second.immediate;
  jump.length = first.length + second.length;
  return jump;
}

}  // namespace riscv64
}  // namespace xprof
