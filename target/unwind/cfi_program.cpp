#include "target/unwind/cfi_program.h"

#include <vector>

namespace xprof {
namespace {

// DW_CFA_*
enum CfaOpcode : uint8_t {
  // These three keep an operand in their low six bits.
  kCfaAdvanceLoc = 0x40,
  kCfaOffset = 0x80,
  kCfaRestore = 0xc0,

  kCfaNop = 0x00,
  kCfaSetLoc,
  kCfaAdvanceLoc1,
  kCfaAdvanceLoc2,
  kCfaAdvanceLoc4,
  kCfaOffsetExtended,
  kCfaRestoreExtended,
  kCfaUndefined,
  kCfaSameValue,
  kCfaRegister,
  kCfaRememberState,
  kCfaRestoreState,
  kCfaDefCfa,
  kCfaDefCfaRegister,
  kCfaDefCfaOffset,
  kCfaDefCfaExpression,
  kCfaExpression,
  kCfaOffsetExtendedSf,
  kCfaDefCfaSf,
  kCfaDefCfaOffsetSf,
  kCfaValOffset,
  kCfaValOffsetSf,
  kCfaValExpression,
  kCfaNegateRaState = 0x2d,
  kCfaGnuArgsSize,
  kCfaGnuNegativeOffsetExtended,
};

constexpr uint8_t kCfaOperandBits = 0x3f;

// Compilers nest one or two. The limit keeps a damaged table from using up memory.
constexpr size_t kMaxRememberedRows = 64;

// Stops as soon as its location passes the wanted address. Any fault fails the reader of the instructions.
class CfiInterpreter {
 public:
  CfiInterpreter(const CfiProgram& program, const EncodedPointerReader& pointers, uint64_t wanted_address,
                 CfiRow& row)
      : program_(program),
        cie_(program.cie),
        pointers_(pointers),
        wanted_address_(wanted_address),
        location_(program.function_start),
        row_(row) {}

  bool Run() {
    row_ = CfiRow();
    row_.return_register = cie_.return_register;
    row_.is_signal_frame = cie_.is_signal_frame;
    if (!Execute(cie_.instructions)) return false;

    initial_row_ = row_;
    return Execute(program_.instructions) && row_.return_register < kRegisterCount;
  }

 private:
  using Kind = RegisterRule::Kind;

  bool Execute(ByteReader instructions) {
    in_ = instructions;
    while (!in_.empty() && location_ <= wanted_address_) ExecuteInstruction(in_.Fixed<uint8_t>());
    return in_.ok();
  }

  void ExecuteInstruction(uint8_t byte) {
    const uint8_t operand = byte & kCfaOperandBits;
    const uint8_t opcode = byte > kCfaOperandBits ? byte & ~kCfaOperandBits : byte;
    switch (opcode) {
      case kCfaAdvanceLoc:
        Advance(operand);
        break;
      case kCfaAdvanceLoc1:
        Advance(in_.Fixed<uint8_t>());
        break;
      case kCfaAdvanceLoc2:
        Advance(in_.Fixed<uint16_t>());
        break;
      case kCfaAdvanceLoc4:
        Advance(in_.Fixed<uint32_t>());
        break;
      case kCfaSetLoc:
        location_ = pointers_.ReadPointer(in_, cie_.pointer_encoding);
        break;
      case kCfaOffset:
        SetRule(operand, {Kind::kAtOffset, ReadFactoredOffset()});
        break;
      case kCfaRestore:
        RestoreRule(operand);
        break;
      case kCfaRememberState:
        RememberRow();
        break;
      case kCfaRestoreState:
        RestoreRow();
        break;
      case kCfaDefCfaOffset:
        row_.cfa_offset = ReadNumber();
        break;
      case kCfaDefCfaOffsetSf:
        row_.cfa_offset = ReadSignedFactoredOffset();
        break;
      case kCfaDefCfaExpression:
        row_.cfa_expression = ReadExpression();
        break;
      case kCfaGnuArgsSize:  // Only a handler of exceptions needs it.
        ReadNumber();
        break;
      case kCfaNop:
      case kCfaNegateRaState:  // Authentication bits are stripped from every return address.
        break;
      default:
        ExecuteOnRegister(opcode, in_.Varint());
    }
  }

  // For the instructions whose first operand is a register.
  void ExecuteOnRegister(uint8_t opcode, uint64_t number) {
    switch (opcode) {
      case kCfaOffsetExtended:
        SetRule(number, {Kind::kAtOffset, ReadFactoredOffset()});
        break;
      case kCfaOffsetExtendedSf:
        SetRule(number, {Kind::kAtOffset, ReadSignedFactoredOffset()});
        break;
      case kCfaGnuNegativeOffsetExtended:
        SetRule(number, {Kind::kAtOffset, Unfactored(0 - in_.Varint())});
        break;
      case kCfaValOffset:
        SetRule(number, {Kind::kIsOffset, ReadFactoredOffset()});
        break;
      case kCfaValOffsetSf:
        SetRule(number, {Kind::kIsOffset, ReadSignedFactoredOffset()});
        break;
      case kCfaRestoreExtended:
        RestoreRule(number);
        break;
      case kCfaUndefined:
        SetRule(number, {Kind::kUndefined});
        break;
      case kCfaSameValue:
        SetRule(number, {Kind::kUnchanged});
        break;
      case kCfaRegister:
        SetRule(number, {Kind::kInRegister, ReadNumber()});
        break;
      case kCfaExpression:
        SetRule(number, {Kind::kAtExpression, /*number=*/0, ReadExpression()});
        break;
      case kCfaValExpression:
        SetRule(number, {Kind::kIsExpression, /*number=*/0, ReadExpression()});
        break;
      case kCfaDefCfa:
        SetCfa(number, ReadNumber());
        break;
      case kCfaDefCfaSf:
        SetCfa(number, ReadSignedFactoredOffset());
        break;
      case kCfaDefCfaRegister:
        SetCfa(number, row_.cfa_offset);
        break;
      default:
        in_.Fail();
    }
  }

  // The product is unsigned, since a damaged table may make it overflow.
  int64_t Unfactored(uint64_t units) const {
    return static_cast<int64_t>(units * static_cast<uint64_t>(cie_.data_alignment));
  }

  int64_t ReadNumber() { return static_cast<int64_t>(in_.Varint()); }
  int64_t ReadFactoredOffset() { return Unfactored(in_.Varint()); }
  int64_t ReadSignedFactoredOffset() { return Unfactored(static_cast<uint64_t>(in_.SignedLeb128())); }
  ByteReader ReadExpression() { return in_.Take(in_.Varint()); }

  void Advance(uint64_t units) { location_ += units * cie_.code_alignment; }

  void SetRule(uint64_t number, const RegisterRule& rule) {
    if (number < kRegisterCount) row_.rules[number] = rule;
  }

  void RestoreRule(uint64_t number) {
    if (number < kRegisterCount) row_.rules[number] = initial_row_.rules[number];
  }

  void SetCfa(uint64_t number, int64_t offset) {
    row_.cfa_register = number;
    row_.cfa_offset = offset;
    row_.cfa_expression = {};
  }

  void RememberRow() {
    if (remembered_rows_.size() == kMaxRememberedRows) {
      in_.Fail();
      return;
    }
    remembered_rows_.push_back(row_);
  }

  void RestoreRow() {
    if (remembered_rows_.empty()) {
      in_.Fail();
      return;
    }
    row_ = remembered_rows_.back();
    remembered_rows_.pop_back();
  }

  const CfiProgram& program_;
  const Cie& cie_;
  const EncodedPointerReader& pointers_;
  const uint64_t wanted_address_;
  uint64_t location_;
  CfiRow& row_;
  ByteReader in_;
  CfiRow initial_row_;  // As the CIE's instructions have left it.
  std::vector<CfiRow> remembered_rows_;
};

}  // namespace

bool RunCfiProgram(const CfiProgram& program, const EncodedPointerReader& pointers, uint64_t link_address,
                   CfiRow& row) {
  return CfiInterpreter(program, pointers, link_address, row).Run();
}

}  // namespace xprof
