#include "target/arch/x86_64/host_work.h"

#include <algorithm>
#include <string_view>

#include "target/base/host_text.h"

namespace xprof::x86_64 {
namespace {

using Cost = InstructionWork::Cost;
using Kind = InstructionWork::Kind;
using Operands = std::span<const ZydisDecodedOperand>;

constexpr uint32_t kSseBits = 128;

VectorSet SetOf(ZydisISAExt extension) {
  switch (extension) {
    case ZYDIS_ISA_EXT_X87:
      return {"x87", 1};
    case ZYDIS_ISA_EXT_SSE:
      return {"SSE", 2};
    case ZYDIS_ISA_EXT_SSE2:
      return {"SSE2", 3};
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSSE3:
      return {"SSE3", 4};
    case ZYDIS_ISA_EXT_SSE4:
      return {"SSE4", 5};
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_F16C:
      return {"AVX", 6};
    // The CPUs that brought AVX2 brought FMA too, and compilers turn both on together.
    case ZYDIS_ISA_EXT_FMA:
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
      return {"AVX2", 7};
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
      return {"AVX-512", 8};
    case ZYDIS_ISA_EXT_KNCE:
      return {"KNC", 8};
    default:
      return {};
  }
}

// Zero if it has no vector register.
uint32_t WidestVectorOf(Operands operands) {
  uint32_t widest = 0;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    const uint32_t bits = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value);
    if (bits >= kSseBits) widest = std::max(widest, bits);
  }
  return widest;
}

// Null if it has none. The operand of lea or of a long nop is no access.
const ZydisDecodedOperand* MemoryOperandOf(const ZydisDecodedInstruction& decoded, Operands operands) {
  if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP) return nullptr;
  for (const ZydisDecodedOperand& operand : operands) {
    const bool is_memory = operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (is_memory && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN) return &operand;
  }
  return nullptr;
}

// rbp may be an ordinary pointer too, but a pointer's fields lie above it.
bool IsInStackFrame(const ZydisDecodedOperandMem& memory) {
  if (memory.index != ZYDIS_REGISTER_NONE) return false;
  if (memory.base == ZYDIS_REGISTER_RSP || memory.base == ZYDIS_REGISTER_ESP) return true;
  return (memory.base == ZYDIS_REGISTER_RBP || memory.base == ZYDIS_REGISTER_EBP) && memory.disp.value < 0;
}

// Such an instruction makes a constant, as xor of a register with itself does.
bool HasOneRegisterTwice(Operands operands) {
  if (operands.size() < 2) return false;
  const ZydisDecodedOperand& last = operands.back();
  const ZydisDecodedOperand& before = operands[operands.size() - 2];
  return last.type == ZYDIS_OPERAND_TYPE_REGISTER && before.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         last.reg.value == before.reg.value;
}

// Here and below, `operation` is the mnemonic without the "v" of AVX.
Kind KindOfVectorWork(std::string_view operation, Operands operands, const ZydisDecodedOperand* memory) {
  const bool is_packed = EndsWithAny(operation, {"ps", "pd", "ph"});
  const bool is_float_arithmetic = StartsWithAny(
      operation, {"add", "sub",   "mul",  "div",  "sqrt", "fm",    "fnm", "min",   "max",  "gmin", "gmax",
                  "rcp", "rsqrt", "hadd", "hsub", "dp",   "round", "rnd", "scale", "exp2", "log2"});
  if (is_float_arithmetic) return is_packed ? Kind::kPackedFloat : Kind::kScalarFloat;

  if (StartsWithAny(operation, {"pxor", "pcmpeq", "pternlog"}) && HasOneRegisterTwice(operands)) {
    return Kind::kOther;
  }
  const bool is_integer_arithmetic =
      StartsWithAny(operation, {"padd", "psub", "pmul", "pmadd", "pand", "por", "pxor", "psl", "psr", "pcmp",
                                "pmin", "pmax", "pavg", "psad", "pabs", "pternlog", "pdp", "popcnt"});
  const bool is_packed_comparison = operation.starts_with("cmp") && is_packed;
  const bool is_packed_conversion = operation.starts_with("cvt") && ContainsAny(operation, {"ps", "pd"});
  if (is_integer_arithmetic || is_packed_comparison || is_packed_conversion) return Kind::kPackedOther;

  const bool moves_whole_vector = memory != nullptr && memory->size >= kSseBits &&
                                  ContainsAny(operation, {"mov", "lddqu", "loadunpack", "packstore"});
  return moves_whole_vector ? Kind::kPackedMove : Kind::kOther;
}

Cost CostOf(const ZydisDecodedInstruction& decoded, std::string_view operation, bool accesses_memory) {
  if (StartsWithAny(operation, {"div", "idiv", "sqrt", "fdiv", "fidiv", "fsqrt"})) return Cost::kDivideOrRoot;
  if (ContainsAny(operation, {"gather", "scatter"})) return Cost::kGather;
  const bool is_locked = (decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
  const bool is_exchange = decoded.mnemonic == ZYDIS_MNEMONIC_XCHG && accesses_memory;
  const bool is_atomic = is_locked || is_exchange || decoded.mnemonic == ZYDIS_MNEMONIC_MFENCE;
  return is_atomic ? Cost::kAtomic : Cost::kOrdinary;
}

}  // namespace

InstructionWork WorkOf(const ZydisDecodedInstruction& decoded, Operands operands) {
  std::string_view operation = ZydisMnemonicGetString(decoded.mnemonic);
  if (operation.starts_with('v')) operation.remove_prefix(1);
  const ZydisDecodedOperand* memory = MemoryOperandOf(decoded, operands);

  InstructionWork work{
      .cost = CostOf(decoded, operation, memory != nullptr),
      .vector_bits = WidestVectorOf(operands),
      .accesses_memory = memory != nullptr,
      .is_store = memory != nullptr && (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
      .is_spill = memory != nullptr && IsInStackFrame(memory->mem)};
  // Fences and prefetches belong to the vector extensions too, and say nothing of a loop's arithmetic.
  if (work.vector_bits != 0 || decoded.meta.isa_ext == ZYDIS_ISA_EXT_X87)
    work.set = SetOf(decoded.meta.isa_ext);
  if (work.vector_bits != 0) {
    work.kind = KindOfVectorWork(operation, operands, memory);
  } else if (StartsWithAny(operation, {"fadd", "fsub", "fmul", "fdiv", "fsqrt"})) {
    work.kind = Kind::kScalarFloat;
  }

  if (operation.ends_with("ps")) work.element_bits = 32;
  if (operation.ends_with("ph")) work.element_bits = 16;
  work.may_be_scalar =
      decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX && decoded.avx.mask.reg != ZYDIS_REGISTER_K0;
  return work;
}

}  // namespace xprof::x86_64
