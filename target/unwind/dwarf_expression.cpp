#include "target/unwind/dwarf_expression.h"

#include <array>
#include <utility>

namespace xprof {
namespace {

// DW_OP_*
enum Operation : uint8_t {
  kDeref = 0x06,
  kConst1u = 0x08,
  kConst1s,
  kConst2u,
  kConst2s,
  kConst4u,
  kConst4s,
  kConst8u,
  kConst8s,
  kConstu,
  kConsts,
  kDup,
  kDrop,
  kOver,
  kPick,
  kSwap,
  kRot,
  kAbs = 0x19,
  kAnd,
  kDiv,
  kMinus,
  kMod,
  kMul,
  kNeg,
  kNot,
  kOr,
  kPlus,
  kPlusUconst,
  kShl,
  kShr,
  kShra,
  kXor,
  kBra,
  kEq,
  kGe,
  kGt,
  kLe,
  kLt,
  kNe,
  kSkip,
  kLit0,
  kLit31 = 0x4f,
  kBreg0 = 0x70,
  kBreg31 = 0x8f,
  kBregx = 0x92,
  kDerefSize = 0x94,
  kNoOperation = 0x96,
};

class Evaluator {
 public:
  Evaluator(ByteReader code, const Registers& registers, StackMemory& memory)
      : code_(code), in_(code), registers_(registers), memory_(memory) {}

  bool Run(const uint64_t* initial, uint64_t& result) {
    constexpr int kMaxSteps = 1000;  // Branches can loop.
    if (initial != nullptr) Push(*initial);
    for (int steps = 0; !in_.empty() && steps < kMaxSteps; ++steps) Step(in_.Fixed<uint8_t>());
    result = Pop();
    return in_.ok() && in_.empty();
  }

 private:
  void Step(uint8_t operation) {
    if (operation >= kLit0 && operation <= kLit31) return Push(operation - kLit0);
    if (operation >= kBreg0 && operation <= kBreg31) return PushRegister(operation - kBreg0);
    switch (operation) {
      case kBregx:
        return PushRegister(in_.Varint());
      case kConst1u:
        return Push(in_.Fixed<uint8_t>());
      case kConst1s:
        return Push(in_.Fixed<int8_t>());
      case kConst2u:
        return Push(in_.Fixed<uint16_t>());
      case kConst2s:
        return Push(in_.Fixed<int16_t>());
      case kConst4u:
        return Push(in_.Fixed<uint32_t>());
      case kConst4s:
        return Push(in_.Fixed<int32_t>());
      case kConst8u:
      case kConst8s:
        return Push(in_.Fixed<uint64_t>());
      case kConstu:
        return Push(in_.Varint());
      case kConsts:
        return Push(in_.SignedLeb128());
      case kDup:
        return Push(Peek(0));
      case kOver:
        return Push(Peek(1));
      case kPick:
        return Push(Peek(in_.Fixed<uint8_t>()));
      case kSkip:
        return Jump(true);
      case kNoOperation:
        return;
      default:
        return StepOnTop(operation, Pop());
    }
  }

  void StepOnTop(uint8_t operation, uint64_t top) {
    switch (operation) {
      case kDrop:
        return;
      case kDeref:
        return PushMemory(top, 8);
      case kDerefSize:
        return PushMemory(top, in_.Fixed<uint8_t>());
      case kAbs:
        return Push(static_cast<int64_t>(top) < 0 ? 0 - top : top);
      case kNeg:
        return Push(0 - top);
      case kNot:
        return Push(~top);
      case kPlusUconst:
        return Push(top + in_.Varint());
      case kBra:
        return Jump(top != 0);
      default:
        return StepOnPair(operation, Pop(), top);
    }
  }

  void StepOnPair(uint8_t operation, uint64_t a, uint64_t b) {
    const auto signed_a = static_cast<int64_t>(a);
    const auto signed_b = static_cast<int64_t>(b);
    switch (operation) {
      case kSwap:
        Push(b);
        return Push(a);
      case kRot: {
        const uint64_t third = Pop();
        Push(b);
        Push(third);
        return Push(a);
      }
      case kAnd:
        return Push(a & b);
      case kOr:
        return Push(a | b);
      case kXor:
        return Push(a ^ b);
      case kPlus:
        return Push(a + b);
      case kMinus:
        return Push(a - b);
      case kMul:
        return Push(a * b);
      case kDiv:
        if (signed_b == -1) return Push(0 - a);
        return b == 0 ? in_.Fail() : Push(signed_a / signed_b);
      case kMod:
        return b == 0 ? in_.Fail() : Push(a % b);
      case kShl:
        return Push(b < 64 ? a << b : 0);
      case kShr:
        return Push(b < 64 ? a >> b : 0);
      case kShra:
        return Push(signed_a >> (b < 64 ? b : 63));
      case kEq:
        return Push(a == b);
      case kNe:
        return Push(a != b);
      case kGe:
        return Push(signed_a >= signed_b);
      case kGt:
        return Push(signed_a > signed_b);
      case kLe:
        return Push(signed_a <= signed_b);
      case kLt:
        return Push(signed_a < signed_b);
      default:
        return in_.Fail();
    }
  }

  void Jump(bool taken) {
    const auto distance = in_.Fixed<int16_t>();
    if (!taken || !in_.ok()) return;
    const auto target = static_cast<uint64_t>(in_.position() - code_.position() + distance);
    in_ = code_;
    in_.Skip(target);
  }

  void PushRegister(uint64_t number) {
    const auto offset = static_cast<uint64_t>(in_.SignedLeb128());
    if (number == kVectorGranulesRegister && registers_.vector_granules != 0)
      return Push(registers_.vector_granules + offset);
    if (!registers_.Has(number)) return in_.Fail();
    Push(registers_.values[number] + offset);
  }

  void PushMemory(uint64_t address, unsigned size) {
    uint64_t value = 0;
    if (!in_.ok() || !memory_.Read(address, value)) return in_.Fail();
    Push(size >= 8 ? value : value & ((uint64_t{1} << (8 * size)) - 1));
  }

  template <typename Integer>
  void Push(Integer value) {
    if (depth_ == stack_.size()) return in_.Fail();
    stack_[depth_++] =
        static_cast<uint64_t>(value);  // NOLINT(bugprone-signed-char-misuse): sign extension is meant.
  }

  uint64_t Peek(size_t below_top) {
    if (below_top < depth_) return stack_[depth_ - 1 - below_top];
    in_.Fail();
    return 0;
  }

  uint64_t Pop() {
    const uint64_t value = Peek(0);
    if (depth_ > 0) --depth_;
    return value;
  }

  const ByteReader code_;
  ByteReader in_;
  const Registers& registers_;
  StackMemory& memory_;
  std::array<uint64_t, 32> stack_{};
  size_t depth_ = 0;
};

}  // namespace

bool EvaluateExpression(ByteReader expression, const Registers& registers, StackMemory& memory,
                        const uint64_t* initial, uint64_t& result) {
  return Evaluator(expression, registers, memory).Run(initial, result);
}

}  // namespace xprof
