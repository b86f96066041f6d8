#include "target/arch/aarch64/host_decoder.h"

#include "target/arch/aarch64/encoding.h"
#include "target/arch/host_llvm.h"
#include "target/base/host_text.h"

namespace xprof::aarch64 {
namespace {

using Cost = InstructionWork::Cost;
using Kind = InstructionWork::Kind;

constexpr VectorSet kScalarSet{"FP", 1};
constexpr VectorSet kNeon{"NEON", 2};
constexpr VectorSet kSve{"SVE", 3};

bool IsFloatArithmetic(std::string_view mnemonic) {
  return StartsWithAny(mnemonic, {"fadd", "fsub", "fmul", "fdiv", "fsqrt", "fml", "fmad", "fms", "fnm",
                                  "fmin", "fmax", "fabd", "frecp", "frsqrt", "frint", "fcadd", "fcmla"});
}

bool OnlyMovesData(std::string_view mnemonic) {
  return StartsWithAny(mnemonic, {"mov", "fmov", "mvni", "dup", "ins", "ext", "zip", "uzp", "trn", "tbl"});
}

Cost CostOf(std::string_view mnemonic, std::string_view address) {
  if (StartsWithAny(mnemonic, {"fdiv", "fsqrt", "sdiv", "udiv"})) return Cost::kDivideOrRoot;
  if (ContainsAny(address, {"[z", ", z"})) return Cost::kGather;
  const bool is_atomic = StartsWithAny(mnemonic, {"cas", "swp", "ldadd", "ldclr", "ldset", "ldeor", "stadd",
                                                  "stclr", "stset", "steor", "stx", "stlx", "dmb", "dsb"});
  return is_atomic ? Cost::kAtomic : Cost::kOrdinary;
}

// Leaves the set without a name unless one of the registers is a whole vector.
void ReadVectorRegisters(std::string_view registers, InstructionWork& work) {
  constexpr uint32_t kNeonBits = 128;
  if (ContainsAny(registers, {" z"})) {
    work.set = kSve;
    if (ContainsAny(registers, {".s"})) work.element_bits = 32;
  } else if (ContainsAny(registers, {".2d", ".4s", ".8h", ".16b", " q"})) {
    work.set = kNeon;
    work.vector_bits = kNeonBits;
    if (ContainsAny(registers, {".4s"})) work.element_bits = 32;
  } else if (ContainsAny(registers, {".2s", ".4h", ".8b"})) {
    work.set = kNeon;
    work.vector_bits = kNeonBits / 2;
    work.element_bits = 32;
  }
}

InstructionWork WorkOf(std::string_view mnemonic, std::string_view operands) {
  // A bracket after a space opens an address. Any other picks a lane.
  const size_t registers_size = std::min(operands.find(" ["), operands.size());
  const std::string_view address = operands.substr(registers_size);

  InstructionWork work{.cost = CostOf(mnemonic, address), .accesses_memory = !address.empty()};
  work.is_store = mnemonic.starts_with("st");
  work.is_spill = StartsWithAny(address, {" [sp]", " [sp, #", " [x29]", " [x29, #"});
  ReadVectorRegisters(operands.substr(0, registers_size), work);

  const bool has_vectors = !work.set.name.empty();
  if (IsFloatArithmetic(mnemonic)) {
    work.kind = has_vectors ? Kind::kPackedFloat : Kind::kScalarFloat;
    if (!has_vectors) work.set = kScalarSet;
  } else if (has_vectors && !OnlyMovesData(mnemonic)) {
    work.kind = work.accesses_memory ? Kind::kPackedMove : Kind::kPackedOther;
  }
  return work;
}

constexpr LlvmMachine kMachine = {
    .arch = kArch,
    .target = "AArch64",
    .triple = "aarch64-linux-gnu",
    .features =
        "+v8.8a,+sve2,+sve2-aes,+sve2-bitperm,+sve2-sha3,+sve2-sm4,+sme,+aes,+sha2,+sha3,+sm4,+fullfp16,"
        "+fp16fml,+f32mm,+f64mm,+mte,+rand,+ls64,+spe",
    .instruction_bytes = [](std::string_view /*code*/) -> size_t { return kInstructionBytes; },
    .work_of = WorkOf,
};

}  // namespace

std::unique_ptr<InstructionDecoder> MakeDecoder() { return MakeLlvmDecoder(kMachine); }

}  // namespace xprof::aarch64
