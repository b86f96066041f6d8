#include "host/symbols/disassembly/disassembler.h"

#include <capstone/capstone.h>
#include <fmt/format.h>

#include <algorithm>

#include "host/base/error.h"
#include "target/base/text.h"

namespace xprof {

namespace {

struct DecoderChoice {
  std::string_view architecture;
  cs_arch family;
  cs_mode mode;
  size_t smallest_instruction;
};

constexpr DecoderChoice kDecoderChoices[] = {
    {"x86_64", CS_ARCH_X86, CS_MODE_64, 1},
    {"k1om", CS_ARCH_X86, CS_MODE_64, 1},
    {"i686", CS_ARCH_X86, CS_MODE_32, 1},
    {"aarch64", CS_ARCH_ARM64, CS_MODE_ARM, 4},
};

Instruction UndecodedAt(const CodeBlock& block, size_t offset, size_t size) {
  const std::string bytes = block.bytes.substr(offset, size);
  return {block.address + offset, bytes.size(), "(bytes " + ToHex(bytes) + ")"};
}

std::vector<Instruction> AllUndecoded(const CodeBlock& block) {
  constexpr size_t kBytesPerRow = 2;  // Every sample in Thumb or RISC-V code then falls on a row.
  std::vector<Instruction> rows;
  for (size_t offset = 0; offset < block.bytes.size(); offset += kBytesPerRow)
    rows.push_back(UndecodedAt(block, offset, kBytesPerRow));
  return rows;
}

}  // namespace

std::vector<Instruction> Disassemble(const std::string& architecture, const CodeBlock& block,
                                     const std::vector<uint64_t>& known_starts) {
  const auto* choice = std::ranges::find(kDecoderChoices, architecture, &DecoderChoice::architecture);
  if (choice == std::end(kDecoderChoices)) return AllUndecoded(block);
  csh decoder = 0;
  if (cs_open(choice->family, choice->mode, &decoder) != CS_ERR_OK) {
    throw Error("Capstone cannot disassemble " + architecture, "install a Capstone that is built with it");
  }
  std::vector<Instruction> instructions;
  cs_insn* decoded = cs_malloc(decoder);
  for (size_t offset = 0; offset < block.bytes.size(); offset += instructions.back().size) {
    const uint64_t start = block.address + offset;
    const auto next_known = std::ranges::upper_bound(known_starts, start);
    size_t size = block.bytes.size() - offset;
    if (next_known != known_starts.end()) size = std::min<size_t>(size, *next_known - start);
    const auto* code = reinterpret_cast<const uint8_t*>(block.bytes.data() + offset);
    if (uint64_t address = start; cs_disasm_iter(decoder, &code, &size, &address, decoded)) {
      instructions.push_back(
          {start, decoded->size, Trim(fmt::format("{} {}", decoded->mnemonic, decoded->op_str))});
    } else {
      instructions.push_back(UndecodedAt(block, offset, choice->smallest_instruction));
    }
  }
  cs_free(decoded, 1);
  cs_close(&decoder);
  return instructions;
}

}  // namespace xprof
