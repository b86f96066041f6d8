#include "target/arch/x86_64/host_decoder.h"

#include <Zydis/Zydis.h>

#include <array>
#include <utility>

#include "target/arch/x86_64/encoding.h"
#include "target/arch/x86_64/host_work.h"
#include "target/base/bytes.h"

namespace xprof::x86_64 {
namespace {

// Assemblers write fstcw and its like as fwait and a second instruction, and objdump shows the two as one.
bool StartsWithWaitPrefix(std::string_view code) {
  constexpr char kWait = '\x9b';
  constexpr uint8_t kFirstX87Opcode = 0xd8;
  constexpr uint8_t kLastX87Opcode = 0xdf;
  if (code.size() < 2 || code[0] != kWait) return false;
  const auto opcode = static_cast<uint8_t>(code[1]);
  return opcode >= kFirstX87Opcode && opcode <= kLastX87Opcode;
}

bool IsTrap(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_INT3 || mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT;
}

bool CanFuseWithBranch(ZydisMnemonic mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
         mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_AND;
}

bool IsThroughFixedPointer(const ZydisDecodedInstruction& decoded) {
  constexpr uint8_t kRelativeToRip = 5;  // In the r/m field, when mod is 0.
  return decoded.machine_mode == ZYDIS_MACHINE_MODE_LONG_64 &&
         (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && decoded.raw.modrm.mod == 0 &&
         decoded.raw.modrm.rm == kRelativeToRip;
}

Flow FlowOf(const ZydisDecodedInstruction& decoded) {
  const bool is_direct = decoded.raw.imm[0].is_relative != 0;
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
      return is_direct ? Flow::kCall : Flow::kIndirectCall;
    case ZYDIS_CATEGORY_RET:
      return Flow::kReturn;
    case ZYDIS_CATEGORY_UNCOND_BR:
      if (is_direct) return Flow::kJump;
      if (decoded.mnemonic != ZYDIS_MNEMONIC_JMP) return Flow::kNext;
      return IsThroughFixedPointer(decoded) ? Flow::kLinkageJump : Flow::kIndirectJump;
    default:
      if (is_direct) return Flow::kBranch;
      return IsTrap(decoded.mnemonic) ? Flow::kTrap : Flow::kNext;
  }
}

MachineInstruction Describe(const ZydisDecodedInstruction& decoded, uint64_t address) {
  constexpr ZydisInstructionAttributes kRepeats =
      ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  MachineInstruction instruction{
      .address = address,
      .size = decoded.length,
      .flow = FlowOf(decoded),
      .is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
      .is_resumable = (decoded.attributes & kRepeats) != 0,
      .fuses_with_branch = CanFuseWithBranch(decoded.mnemonic),
      .is_fence = decoded.mnemonic == ZYDIS_MNEMONIC_MFENCE || decoded.mnemonic == ZYDIS_MNEMONIC_LFENCE};

  const bool may_use_slot = instruction.flow == Flow::kIndirectCall || instruction.flow == Flow::kLinkageJump;
  if (instruction.HasDirectTarget()) {
    instruction.target = instruction.end() + static_cast<uint64_t>(decoded.raw.imm[0].value.s);
  } else if (may_use_slot && IsThroughFixedPointer(decoded)) {
    instruction.target = instruction.end() + static_cast<uint64_t>(decoded.raw.disp.value);
  }
  return instruction;
}

// Zydis names a condition by its flags, as in jnz. Compilers and objdump write jne.
std::string WithUsualCondition(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"z ", "e "}, {"nz ", "ne "}, {"nb ", "ae "}, {"nbe ", "a "}, {"nl ", "ge "}, {"nle ", "g "}};
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    if (!text.starts_with(stem)) continue;
    for (const auto& [by_flags, usual] : kSpellings) {
      if (text.compare(stem.size(), by_flags.size(), by_flags) != 0) continue;
      return text.replace(stem.size(), by_flags.size(), usual);
    }
  }
  return text;
}

// A vector instruction that is newer than Zydis still has the length that its prefix gives it.
std::optional<MachineInstruction> UnknownVectorInstruction(std::string_view code, uint64_t address) {
  const Encoding encoding = ReadEncoding(ByteReader(code.data(), code.size()));
  if (!encoding.is_valid || !encoding.is_vector) return std::nullopt;
  return MachineInstruction{
      .address = address, .size = static_cast<uint8_t>(encoding.length), .is_decoded = false};
}

class X86Decoder final : public InstructionDecoder {
 public:
  explicit X86Decoder(Dialect dialect) : dialect_(dialect) {
    if (dialect == Dialect::k32Bit) {
      ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    } else {
      ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    }
    ZydisDecoderEnableMode(&decoder_, ZYDIS_DECODER_MODE_KNC, dialect == Dialect::kKnightsCorner ? 1 : 0);

    ZydisFormatterInit(&formatter_, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (const ZydisFormatterProperty padding :
         {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
          ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
      ZydisFormatterSetProperty(&formatter_, padding, ZYDIS_PADDING_DISABLED);
    }
  }

  std::optional<MachineInstruction> Decode(std::string_view code, uint64_t address) override {
    const uint8_t prefix_size = StartsWithWaitPrefix(code) ? 1 : 0;
    const std::string_view rest = code.substr(prefix_size);
    ZydisDecodedInstruction decoded;
    const ZyanStatus status =
        ZydisDecoderDecodeInstruction(&decoder_, /*context=*/nullptr, rest.data(), rest.size(), &decoded);
    if (!ZYAN_SUCCESS(status) || !IsOfDialect(decoded)) return UnknownVectorInstruction(code, address);

    MachineInstruction instruction = Describe(decoded, address);
    instruction.size += prefix_size;
    return instruction;
  }

  std::string TextOf(std::string_view code, const MachineInstruction& instruction) override {
    constexpr size_t kMostTextBytes = 256;
    const bool waits = StartsWithWaitPrefix(code.substr(0, instruction.size));
    const size_t prefix_size = waits ? 1 : 0;
    WholeInstruction whole;
    if (!DecodeWhole(code.substr(prefix_size), whole)) return "";

    std::array<char, kMostTextBytes> text{};
    ZydisFormatterFormatInstruction(&formatter_, &whole.decoded, whole.operands.data(),
                                    whole.decoded.operand_count_visible, text.data(), text.size(),
                                    instruction.address + prefix_size, /*user_data=*/nullptr);
    return (waits ? "fwait; " : "") + WithUsualCondition(text.data());
  }

  InstructionWork WorkOf(std::string_view code) override {
    WholeInstruction whole;
    if (!DecodeWhole(code, whole)) return {};
    return x86_64::WorkOf(whole.decoded, {whole.operands.data(), whole.decoded.operand_count_visible});
  }

 private:
  struct WholeInstruction {
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  };

  // Zydis reads the vector prefixes of both kinds of machine, whichever it was told to expect.
  bool IsOfDialect(const ZydisDecodedInstruction& decoded) const {
    const ZydisInstructionEncoding foreign = dialect_ == Dialect::kKnightsCorner
                                                 ? ZYDIS_INSTRUCTION_ENCODING_EVEX
                                                 : ZYDIS_INSTRUCTION_ENCODING_MVEX;
    return decoded.encoding != foreign;
  }

  bool DecodeWhole(std::string_view code, WholeInstruction& whole) const {
    const ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder_, code.data(), code.size(), &whole.decoded, whole.operands.data());
    return ZYAN_SUCCESS(status) && IsOfDialect(whole.decoded);
  }

  const Dialect dialect_;
  ZydisDecoder decoder_{};
  ZydisFormatter formatter_{};
};

}  // namespace

std::unique_ptr<InstructionDecoder> MakeDecoder(Dialect dialect) {
  return std::make_unique<X86Decoder>(dialect);
}

}  // namespace xprof::x86_64
