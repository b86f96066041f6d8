#include "host/symbols/disassembler.h"

#include <capstone/capstone.h>
#include <fmt/format.h>

#include <algorithm>

#include "host/base/error.h"
#include "target/protocol/text.h"

namespace xprof {

std::vector<Instruction> Disassemble(const std::string& architecture, const CodeBlock& block,
                                     const std::vector<uint64_t>& known_starts) {
  const bool is_arm = architecture == "aarch64";
  csh decoder = 0;
  if (cs_open(is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm ? CS_MODE_ARM : CS_MODE_64, &decoder) !=
      CS_ERR_OK) {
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
      const std::string unknown = block.bytes.substr(offset, is_arm ? 4 : 1);
      instructions.push_back({start, unknown.size(), "(bytes " + ToHex(unknown) + ")"});
    }
  }
  cs_free(decoded, 1);
  cs_close(&decoder);
  return instructions;
}

}  // namespace xprof
