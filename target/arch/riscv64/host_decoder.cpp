#include "target/arch/riscv64/host_decoder.h"

#include "target/arch/host_llvm.h"
#include "target/arch/riscv64/encoding.h"
#include "target/base/host_text.h"

namespace xprof::riscv64 {
namespace {

using Cost = InstructionWork::Cost;
using Kind = InstructionWork::Kind;

constexpr VectorSet kScalarSet{"FP", 1};
constexpr VectorSet kVectorSet{"RVV", 2};

// Here and below, `operation` is the mnemonic without the "v" of a vector instruction.
bool IsFloatArithmetic(std::string_view operation) {
  return StartsWithAny(operation, {"fadd", "fsub", "frsub", "fmul", "fdiv", "frdiv", "fsqrt", "fma", "fms",
                                   "fnm", "fmin", "fred", "frec", "frsqrt", "fw"});
}

Cost CostOf(std::string_view operation) {
  if (StartsWithAny(operation, {"div", "rem", "fdiv", "frdiv", "fsqrt"})) return Cost::kDivideOrRoot;
  if (StartsWithAny(operation, {"lux", "lox", "sux", "sox"})) return Cost::kGather;
  return StartsWithAny(operation, {"amo", "sc.", "fence"}) ? Cost::kAtomic : Cost::kOrdinary;
}

InstructionWork WorkOf(std::string_view mnemonic, std::string_view operands) {
  const bool is_vector = mnemonic.starts_with('v');
  const std::string_view operation = mnemonic.substr(is_vector ? 1 : 0);

  InstructionWork work{.cost = CostOf(operation), .accesses_memory = operands.ends_with(')')};
  work.is_store = work.accesses_memory && StartsWithAny(operation, {"s", "fs"});
  work.is_spill = operands.ends_with("(sp)");
  if (is_vector) work.set = kVectorSet;

  if (IsFloatArithmetic(operation)) {
    work.kind = is_vector ? Kind::kPackedFloat : Kind::kScalarFloat;
    if (!is_vector) work.set = kScalarSet;
  } else if (is_vector && !StartsWithAny(operation, {"set", "mv", "fmv"})) {
    work.kind = work.accesses_memory ? Kind::kPackedMove : Kind::kPackedOther;
  }
  return work;
}

constexpr LlvmMachine kMachine = {
    .arch = kArch,
    .target = "RISCV",
    .triple = "riscv64-linux-gnu",
    .features = "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs,+zfh",
    .instruction_bytes = [](std::string_view code) -> size_t { return InstructionBytes(code.front()); },
    .work_of = WorkOf,
};

}  // namespace

std::unique_ptr<InstructionDecoder> MakeDecoder() { return MakeLlvmDecoder(kMachine); }

}  // namespace xprof::riscv64
