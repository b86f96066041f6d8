#include "target/unwind/dwarf_expression.h"

#include <array>
#include <climits>
#include <utility>

#include "target/unwind/address_range.h"
#include "target/unwind/dwarf_operations.h"

namespace xprof {
namespace {

// Real expressions have about ten operations, and need a few values. A damaged one may loop.
constexpr int kMaxOperations = 1000;
constexpr size_t kMaxStackedValues = 32;

constexpr uint64_t kValueBits = 64;

// A stack machine. Any fault fails the reader of the operations, which ends the run.
class ExpressionEvaluator {
 public:
  ExpressionEvaluator(ByteReader expression, const ExpressionContext& context)
      : expression_(expression), in_(expression), context_(context) {}

  void Push(uint64_t value) {
    if (depth_ == stack_.size()) {
      in_.Fail();
      return;
    }
    stack_[depth_] = value;
    ++depth_;
  }

  bool Run(uint64_t& result) {
    for (int count = 0; count < kMaxOperations && !in_.empty(); ++count) Execute(in_.Fixed<uint8_t>());
    result = Pop();
    return in_.ok() && in_.empty();
  }

 private:
  void Execute(uint8_t operation) {
    switch (operation) {
      case kOpNop:
        break;
      case kOpDrop:
        Pop();
        break;
      case kOpSwap:
        SinkTop(/*places=*/1);
        break;
      case kOpRot:
        SinkTop(/*places=*/2);
        break;
      case kOpSkip:
        Jump(in_.Fixed<int16_t>());
        break;
      case kOpBra:
        Branch();
        break;
      default:
        Push(Compute(operation));
    }
  }

  // For the operations that push one value. Those that take values from the stack come last.
  uint64_t Compute(uint8_t operation) {
    if (operation >= kOpLit0 && operation <= kOpLit31) return operation - kOpLit0;
    if (operation >= kOpBreg0 && operation <= kOpBreg31) return RegisterPlusOffset(operation - kOpBreg0);
    switch (operation) {
      case kOpBregx:
        return RegisterPlusOffset(in_.Varint());
      case kOpConst1u:
        return in_.Fixed<uint8_t>();
      case kOpConst1s:
        return FromSigned(in_.Fixed<int8_t>());
      case kOpConst2u:
        return in_.Fixed<uint16_t>();
      case kOpConst2s:
        return FromSigned(in_.Fixed<int16_t>());
      case kOpConst4u:
        return in_.Fixed<uint32_t>();
      case kOpConst4s:
        return FromSigned(in_.Fixed<int32_t>());
      case kOpConst8u:
      case kOpConst8s:
        return in_.Fixed<uint64_t>();
      case kOpConstu:
        return in_.Varint();
      case kOpConsts:
        return FromSigned(in_.SignedLeb128());
      case kOpDup:
        return Peek(/*below_top=*/0);
      case kOpOver:
        return Peek(/*below_top=*/1);
      case kOpPick:
        return Peek(in_.Fixed<uint8_t>());
      default:
        return ComputeFromOne(operation, Pop());
    }
  }

  uint64_t ComputeFromOne(uint8_t operation, uint64_t top) {
    switch (operation) {
      case kOpDeref:
        return ReadMemory(top, context_.arch.word_bytes);
      case kOpDerefSize:
        return ReadMemory(top, in_.Fixed<uint8_t>());
      case kOpAbs:
        return ToSigned(top) < 0 ? 0 - top : top;
      case kOpNeg:
        return 0 - top;
      case kOpNot:
        return ~top;
      case kOpPlusUconst:
        return top + in_.Varint();
      default:
        return ComputeFromTwo(operation, Pop(), top);
    }
  }

  uint64_t ComputeFromTwo(uint8_t operation, uint64_t left, uint64_t right) {
    switch (operation) {
      case kOpAnd:
        return left & right;
      case kOpOr:
        return left | right;
      case kOpXor:
        return left ^ right;
      case kOpPlus:
        return left + right;
      case kOpMinus:
        return left - right;
      case kOpMul:
        return left * right;
      case kOpDiv:
        return Divide(ToSigned(left), ToSigned(right));
      case kOpMod:
        return right == 0 ? Fail() : left % right;
      case kOpShl:
        return right < kValueBits ? left << right : 0;
      case kOpShr:
        return right < kValueBits ? left >> right : 0;
      case kOpShra:
        return FromSigned(ToSigned(left) >> (right < kValueBits ? right : kValueBits - 1));
      case kOpEq:
        return left == right;
      case kOpNe:
        return left != right;
      case kOpGe:
        return ToSigned(left) >= ToSigned(right);
      case kOpGt:
        return ToSigned(left) > ToSigned(right);
      case kOpLe:
        return ToSigned(left) <= ToSigned(right);
      case kOpLt:
        return ToSigned(left) < ToSigned(right);
      default:
        return Fail();
    }
  }

  uint64_t Divide(int64_t dividend, int64_t divisor) {
    if (divisor == 0) return Fail();
    if (divisor == -1) return 0 - FromSigned(dividend);  // Dividing the least number by it would trap.
    return FromSigned(dividend / divisor);
  }

  uint64_t RegisterPlusOffset(uint64_t number) {
    const Registers& registers = context_.registers;
    const int64_t offset = in_.SignedLeb128();
    const bool is_vector_length = number == context_.arch.vector_length.dwarf_number;
    if (is_vector_length && registers.vector_granules != 0)
      return AddOffset(registers.vector_granules, offset);
    return registers.Has(number) ? AddOffset(registers.values[number], offset) : Fail();
  }

  uint64_t ReadMemory(uint64_t address, unsigned bytes) {
    uint64_t word = 0;
    // After a fault the address is meaningless, and asking for it would count as a miss.
    if (!in_.ok() || !context_.memory.Read(address, word)) return Fail();
    if (bytes >= sizeof word) return word;
    return word & ((uint64_t{1} << (CHAR_BIT * bytes)) - 1);
  }

  void Branch() {
    const uint64_t condition = Pop();
    const auto distance = in_.Fixed<int16_t>();
    if (condition != 0) Jump(distance);
  }

  void Jump(int16_t distance) {
    if (!in_.ok()) return;
    const int64_t target = in_.position() - expression_.position() + distance;
    in_ = expression_;
    in_.Skip(FromSigned(target));
  }

  // Moves the top value down the stack, under the values that were below it.
  void SinkTop(size_t places) {
    if (places >= depth_) {
      in_.Fail();
      return;
    }
    for (size_t index = depth_ - 1; index >= depth_ - places; --index) {
      std::swap(stack_[index], stack_[index - 1]);
    }
  }

  uint64_t Peek(size_t below_top) { return below_top < depth_ ? stack_[depth_ - 1 - below_top] : Fail(); }

  uint64_t Pop() {
    if (depth_ == 0) return Fail();
    --depth_;
    return stack_[depth_];
  }

  // Gives a value to go on with, which no result will use.
  uint64_t Fail() {
    in_.Fail();
    return 0;
  }

  static int64_t ToSigned(uint64_t value) { return static_cast<int64_t>(value); }
  static uint64_t FromSigned(int64_t value) { return static_cast<uint64_t>(value); }

  const ByteReader expression_;
  ByteReader in_;
  const ExpressionContext& context_;
  std::array<uint64_t, kMaxStackedValues> stack_{};
  size_t depth_ = 0;
};

}  // namespace

bool EvaluateCfaExpression(ByteReader expression, const ExpressionContext& context, uint64_t& result) {
  return ExpressionEvaluator(expression, context).Run(result);
}

bool EvaluateRegisterExpression(ByteReader expression, const ExpressionContext& context, uint64_t cfa,
                                uint64_t& result) {
  ExpressionEvaluator evaluator(expression, context);
  evaluator.Push(cfa);
  return evaluator.Run(result);
}

}  // namespace xprof
