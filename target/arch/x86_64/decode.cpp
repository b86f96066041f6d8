// What an x86-64 instruction does to the flow of control and to the frame. Only the usual ways to write rsp
// and rbp are known. That is enough, since a function that uses rbp for data saves it first.
#include "target/arch/x86_64/decoders.h"
#include "target/arch/x86_64/encoding.h"
#include "target/arch/x86_64/opcodes.h"

namespace xprof {
namespace x86_64 {
namespace {

constexpr int64_t kSlotBytes = 8;

Flow FlowOfGroup5(const Encoding& encoding) {
  if (encoding.extension == kCallRm) return Flow::kIndirectCall;
  if (encoding.extension != kJmpRm) return Flow::kNext;
  return encoding.is_pc_relative ? Flow::kLinkageJump : Flow::kIndirectJump;
}

Flow FlowOfOneByteOpcode(const Encoding& encoding) {
  if (kJccShort.Has(encoding.opcode) || kLoopOrJrcxz.Has(encoding.opcode)) return Flow::kBranch;
  switch (encoding.opcode) {
    case kCallNear:
      return Flow::kCall;
    case kJmpNear:
    case kJmpShort:
      return Flow::kJump;
    case kRet:
    case kRetImmediate:
      return Flow::kReturn;
    case kFarRet:
    case kFarRetImmediate:
    case kIret:
    case kInt3:
    case kHlt:
      return Flow::kTrap;
    case kGroup5:
      return FlowOfGroup5(encoding);
    default:
      return Flow::kNext;
  }
}

void Push(FrameRegister source, FrameInstruction& result) {
  result.Store(source, FrameRegister::kSp, -kSlotBytes);
  result.Move(FrameRegister::kSp, FrameRegister::kSp, -kSlotBytes);
}

void Pop(FrameRegister destination, FrameInstruction& result) {
  result.Load(destination, FrameRegister::kSp, /*offset=*/0);
  result.Move(FrameRegister::kSp, FrameRegister::kSp, kSlotBytes);
}

// Each operation has eight opcodes, of which two write a whole register that may be rsp or rbp.
void DescribeArithmetic(const Encoding& encoding, FrameInstruction& result) {
  constexpr OpcodeFamily kWritesRm{0x07, 0x01};
  constexpr OpcodeFamily kWritesReg{0x07, 0x03};
  if (kCmp.Has(encoding.opcode)) return;
  if (kWritesRm.Has(encoding.opcode)) result.Clobber(encoding.rm);
  if (kWritesReg.Has(encoding.opcode)) result.Clobber(encoding.reg);
}

void DescribeArithmeticWithImmediate(const Encoding& encoding, FrameInstruction& result) {
  enum Extension : unsigned { kAdd = 0, kSubtract = 5, kCompare = 7 };
  if (encoding.is_wide && encoding.extension == kAdd) {
    result.Move(encoding.rm, encoding.rm, encoding.immediate);
  } else if (encoding.is_wide && encoding.extension == kSubtract) {
    result.Move(encoding.rm, encoding.rm, -encoding.immediate);
  } else if (encoding.extension != kCompare) {
    result.Clobber(encoding.rm);
  }
}

void DescribeMoveFromRegister(const Encoding& encoding, FrameInstruction& result) {
  if (!encoding.is_wide) {
    result.Clobber(encoding.rm);
  } else if (encoding.has_memory_operand) {
    result.Store(encoding.reg, encoding.base, encoding.displacement);
  } else {
    result.Copy(encoding.rm, encoding.reg);
  }
}

void DescribeMoveToRegister(const Encoding& encoding, FrameInstruction& result) {
  if (!encoding.is_wide) {
    result.Clobber(encoding.reg);
  } else if (encoding.has_memory_operand) {
    result.Load(encoding.reg, encoding.base, encoding.displacement);
  } else {
    result.Copy(encoding.reg, encoding.rm);
  }
}

// For the opcodes that belong to no family.
void DescribeSingleOpcode(const Encoding& encoding, FrameInstruction& result) {
  switch (encoding.opcode) {
    case kPushImmediate:
    case kPushImmediateByte:
    case kPushf:
      Push(FrameRegister::kOther, result);
      break;
    case kPopRm:
    case kPopf:
      Pop(encoding.rm, result);
      break;
    case kGroup5:
      if (encoding.extension == kPushRm) Push(encoding.rm, result);
      break;
    case kArithmeticWithImmediate:
    case kArithmeticWithImmediateByte:
      DescribeArithmeticWithImmediate(encoding, result);
      break;
    case kXchgRmReg:
      result.Clobber(encoding.reg);
      result.Clobber(encoding.rm);
      break;
    case kMovRmReg:
      DescribeMoveFromRegister(encoding, result);
      break;
    case kMovRegRm:
      DescribeMoveToRegister(encoding, result);
      break;
    case kLea:
      result.Move(encoding.reg, encoding.is_wide ? encoding.base : FrameRegister::kOther,
                  encoding.displacement);
      break;
    case kMovsxd:
      result.Clobber(encoding.reg);
      break;
    case kMovRmImmediate:
      result.Clobber(encoding.rm);
      break;
    case kEnter:
      result.Store(FrameRegister::kFp, FrameRegister::kSp, -kSlotBytes);
      result.Move(FrameRegister::kFp, FrameRegister::kSp, -kSlotBytes);
      result.Clobber(FrameRegister::kSp);
      break;
    case kLeave:
      result.Copy(FrameRegister::kSp, FrameRegister::kFp);
      Pop(FrameRegister::kFp, result);
      break;
    default:
      break;
  }
}

void DescribeOneByteOpcode(const Encoding& encoding, FrameInstruction& result) {
  const uint8_t opcode = encoding.opcode;
  result.flow = FlowOfOneByteOpcode(encoding);
  result.is_padding = opcode == kNop;

  if (kArithmetic.Has(opcode)) {
    DescribeArithmetic(encoding, result);
  } else if (kPushRegister.Has(opcode)) {
    Push(encoding.opcode_register, result);
  } else if (kPopRegister.Has(opcode)) {
    Pop(encoding.opcode_register, result);
  } else if (kMovRegisterImmediate.Has(opcode) || kXchgWithRax.Has(opcode)) {
    result.Clobber(encoding.opcode_register);
  } else {
    DescribeSingleOpcode(encoding, result);
  }
}

void DescribeTwoByteOpcode(const Encoding& encoding, FrameInstruction& result) {
  const uint8_t opcode = encoding.opcode;
  if (kJccNear.Has(opcode)) result.flow = Flow::kBranch;
  if (opcode == kUd2) result.flow = Flow::kTrap;
  result.is_padding = opcode == kLongNop || opcode == kEndbr;
  if (kCmovcc.Has(opcode) || kMovzxOrMovsx.Has(opcode)) result.Clobber(encoding.reg);
}

}  // namespace

FrameInstruction Decode(ByteReader code) {
  const Encoding encoding = ReadEncoding(code);
  FrameInstruction result;
  result.length = encoding.length;
  if (!encoding.is_valid) {
    result.flow = Flow::kInvalid;
    return result;
  }

  if (IsMaskBranch(encoding)) {
    result.flow = Flow::kBranch;
  } else if (encoding.map == kOneByteMap) {
    DescribeOneByteOpcode(encoding, result);
  } else if (encoding.map == kTwoByteMap && !encoding.is_vector) {
    DescribeTwoByteOpcode(encoding, result);
  }
  if (result.flow != Flow::kNext) result.distance = encoding.immediate;
  return result;
}

}  // namespace x86_64
}  // namespace xprof
