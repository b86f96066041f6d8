// What an RV64 instruction does to the flow of control and to the frame.
#include "target/arch/riscv64/decoders.h"
#include "target/arch/riscv64/encoding.h"

namespace xprof {
namespace riscv64 {
namespace {

FrameRegister Tracked(unsigned number) {
  if (number == kSp) return FrameRegister::kSp;
  if (number == kS0) return FrameRegister::kFp;
  if (number == kRa) return FrameRegister::kLink;
  return FrameRegister::kOther;
}

class Decoder {
 public:
  explicit Decoder(const Operation& operation)
      : operation_(operation), subject_(Tracked(operation.destination)), base_(Tracked(operation.source)) {}

  FrameInstruction Run() {
    result_.length = operation_.length;
    switch (operation_.kind) {
      case Kind::kJal:
        DescribeDirectJump();
        break;
      case Kind::kJalr:
        DescribeIndirectJump();
        break;
      case Kind::kBranch:
        GoTo(Flow::kBranch);
        break;
      case Kind::kTrap:
        result_.flow = Flow::kTrap;
        break;
      case Kind::kInvalid:
        result_.flow = Flow::kInvalid;
        break;
      case Kind::kSd:
        result_.Store(Tracked(operation_.second_source), base_, operation_.immediate);
        break;
      default:
        DescribeWrite();
    }
    return result_;
  }

 private:
  using Kind = Operation::Kind;
  using Effect = FrameEffect::Kind;

  void GoTo(Flow flow) {
    result_.flow = flow;
    result_.distance = operation_.immediate - static_cast<int64_t>(operation_.length);
  }

  // A routine that is called through t0 leaves ra alone, but may come back with a new frame.
  void DescribeCallThroughT0() { result_.Clobber(FrameRegister::kSp); }

  void DescribeDirectJump() {
    if (operation_.destination == kT0) {
      DescribeCallThroughT0();
    } else {
      GoTo(operation_.destination == kRa ? Flow::kCall : Flow::kJump);
    }
  }

  void DescribeIndirectJump() {
    if (operation_.destination == kT0) {
      DescribeCallThroughT0();
    } else if (operation_.destination == kRa) {
      result_.flow = Flow::kIndirectCall;
    } else if (operation_.source == kRa) {
      result_.flow = Flow::kReturn;
    } else {
      // A PLT stub links through t1, and a far tail call jumps through it.
      const bool is_linkage = operation_.destination == kT1 || operation_.source == kT1;
      result_.flow = is_linkage ? Flow::kLinkageJump : Flow::kIndirectJump;
    }
  }

  void DescribeWrite() {
    if (operation_.destination == kZero) {
      result_.is_padding = operation_.kind == Kind::kAddi && operation_.source == kZero;
    } else if (subject_ == FrameRegister::kOther) {
      DescribeScratchWrite();
    } else {
      DescribeTrackedWrite();
    }
  }

  // An immediate has 12 bits, so the size of a larger frame is built by lui and addi.
  void DescribeScratchWrite() {
    const unsigned scratch = operation_.destination;
    const bool adds_immediate = operation_.kind == Kind::kAddi || operation_.kind == Kind::kAddiw;
    if (operation_.kind == Kind::kLui || (adds_immediate && operation_.source == kZero)) {
      result_.ChangeScratch(Effect::kSetScratch, scratch, operation_.immediate);
    } else if (adds_immediate && operation_.source == scratch) {
      result_.ChangeScratch(Effect::kAddToScratch, scratch, operation_.immediate);
    } else {
      result_.ChangeScratch(Effect::kLoseScratch, scratch, /*offset=*/0);
    }
  }

  void DescribeTrackedWrite() {
    const bool combines_registers = operation_.kind == Kind::kAdd || operation_.kind == Kind::kSub;
    if (operation_.kind == Kind::kAddi) {
      result_.Move(subject_, base_, operation_.immediate);
    } else if (operation_.kind == Kind::kLd) {
      result_.Load(subject_, base_, operation_.immediate);
    } else if (combines_registers) {
      const Effect effect = operation_.kind == Kind::kAdd ? Effect::kAddScratch : Effect::kSubtractScratch;
      result_.MoveByScratch(effect, subject_, base_, operation_.second_source);
    } else {
      result_.Clobber(subject_);
    }
  }

  const Operation operation_;
  const FrameRegister subject_;
  const FrameRegister base_;
  FrameInstruction result_;
};

}  // namespace

FrameInstruction Decode(ByteReader code) { return Decoder(ReadOperationOrFarJump(code)).Run(); }

}  // namespace riscv64
}  // namespace xprof
