#include "host/symbols/disassembly/disassembler.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "host/base/error.h"
#include "target/arch/host.h"
#include "target/base/bytes.h"

namespace xprof {
namespace {

// Null for an instruction set that xprof has no decoder for.
std::unique_ptr<InstructionDecoder> MakeDecoder(const HostArch& arch, const std::string& architecture) {
  if (arch.make_decoder == nullptr) return nullptr;
  std::unique_ptr<InstructionDecoder> decoder = arch.make_decoder();
  if (decoder) return decoder;
  throw Error("Capstone cannot disassemble " + architecture, "install a Capstone that is built with it");
}

// No instruction can reach past the start of another.
std::string_view UpToNextKnownStart(std::string_view code, uint64_t address,
                                    const std::vector<uint64_t>& known_starts) {
  const auto next = std::ranges::upper_bound(known_starts, address);
  return next != known_starts.end() ? code.substr(0, *next - address) : code;
}

}  // namespace

std::vector<Instruction> Disassemble(const std::string& architecture, const CodeBlock& block,
                                     const std::vector<uint64_t>& known_starts) {
  const HostArch& arch = HostArchNamed(architecture);
  const std::unique_ptr<InstructionDecoder> decoder = MakeDecoder(arch, architecture);

  std::vector<Instruction> instructions;
  std::string_view code = block.bytes;
  uint64_t address = block.address;
  while (!code.empty()) {
    std::optional<InstructionDecoder::Decoded> decoded;
    if (decoder) decoded = decoder->Decode(UpToNextKnownStart(code, address, known_starts), address);
    if (!decoded) {
      const std::string bytes(code.substr(0, arch.undecoded_bytes));
      decoded = {.size = bytes.size(), .text = "(bytes " + ToHex(bytes) + ")"};
    }

    instructions.push_back({.address = address, .size = decoded->size, .text = std::move(decoded->text)});
    code.remove_prefix(decoded->size);
    address += decoded->size;
  }
  return instructions;
}

}  // namespace xprof
