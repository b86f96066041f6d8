// The command streamer's arithmetic unit, with which the runtime compares counters and schedules its work.
#include "commands.h"

namespace xe_stand_in {
namespace {

enum class Operation : uint16_t {
  kLoad = 0x080,
  kLoadZero = 0x081,
  kLoadIndirect = 0x082,
  kAdd = 0x100,
  kSubtract = 0x101,
  kAnd = 0x102,
  kOr = 0x103,
  kXor = 0x104,
  kShiftLeft = 0x105,
  kShiftRight = 0x106,
  kStore = 0x180,
  kStoreIndirect = 0x181,
  kLoadInverted = 0x480,
  kStoreInverted = 0x580,
};

// An operand is a general register, by its number, or one of these.
enum Operand : uint8_t {
  kFirstSource = 0x20,
  kSecondSource = 0x21,
  kAccumulator = 0x31,
  kZeroFlag = 0x32,
  kCarryFlag = 0x33
};

class ArithmeticUnit {
 public:
  explicit ArithmeticUnit(EngineState& engine) : engine_(engine) {}

  void Run(uint32_t instruction) {
    const uint32_t target = Field(instruction, 10, 10);
    const uint32_t source = Field(instruction, 0, 10);
    const auto operation = static_cast<Operation>(Field(instruction, 20, 12));
    switch (operation) {
      case Operation::kLoad:
      case Operation::kStore:
        return Write(target, Read(source));
      case Operation::kLoadInverted:
      case Operation::kStoreInverted:
        return Write(target, ~Read(source));
      case Operation::kLoadZero:
        return Write(target, 0);
      case Operation::kLoadIndirect:
        return Write(target, engine_.At<uint64_t>(accumulator_));
      case Operation::kStoreIndirect:
        engine_.At<uint64_t>(accumulator_) = Read(source);
        return;
      default:
        accumulator_ = Calculate(operation);
    }
  }

 private:
  uint64_t Calculate(Operation operation) {
    switch (operation) {
      case Operation::kAdd:
        has_carry_ = first_ + second_ < first_;
        return first_ + second_;
      case Operation::kSubtract:
        has_carry_ = first_ < second_;
        return first_ - second_;
      case Operation::kAnd:
        return first_ & second_;
      case Operation::kOr:
        return first_ | second_;
      case Operation::kXor:
        return first_ ^ second_;
      case Operation::kShiftLeft:
        return first_ << second_;
      case Operation::kShiftRight:
        return first_ >> second_;
      default:
        return accumulator_;  // A fence, or no operation.
    }
  }

  // A flag that is set reads as all ones.
  uint64_t Read(uint32_t operand) {
    if (operand == kAccumulator) return accumulator_;
    if (operand == kZeroFlag) return accumulator_ == 0 ? UINT64_MAX : 0;
    if (operand == kCarryFlag) return has_carry_ ? UINT64_MAX : 0;
    return engine_.ReadGeneral(operand);
  }

  void Write(uint32_t operand, uint64_t value) {
    if (operand == kFirstSource) {
      first_ = value;
    } else if (operand == kSecondSource) {
      second_ = value;
    } else {
      engine_.WriteGeneral(operand, value);
    }
  }

  EngineState& engine_;
  uint64_t first_ = 0;
  uint64_t second_ = 0;
  uint64_t accumulator_ = 0;
  bool has_carry_ = false;
};

}  // namespace

void RunArithmetic(EngineState& engine, const uint32_t* instructions, uint32_t count) {
  ArithmeticUnit unit(engine);
  for (uint32_t index = 0; index < count; ++index) unit.Run(instructions[index]);
}

}  // namespace xe_stand_in
