#include "host/symbols/disassembly/disassembler.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "target/arch/host.h"
#include "target/base/bytes.h"

namespace xprof {
namespace {

// Null for an instruction set that xprof or this build of Capstone has no decoder for.
std::unique_ptr<InstructionDecoder> MakeDecoder(const HostArch& arch) {
  return arch.make_decoder != nullptr ? arch.make_decoder() : nullptr;
}

size_t UndecodedBytes(const HostArch& arch, std::string_view code) {
  // So that every sample in unknown code of two- and four-byte instructions still falls on a row.
  constexpr size_t kBytesOfUnknownMachine = 2;
  return arch.undecoded_bytes != nullptr ? arch.undecoded_bytes(code) : kBytesOfUnknownMachine;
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
  const std::unique_ptr<InstructionDecoder> decoder = MakeDecoder(arch);

  std::vector<Instruction> instructions;
  std::string_view code = block.bytes;
  uint64_t address = block.address;
  while (!code.empty()) {
    const std::string_view room = UpToNextKnownStart(code, address, known_starts);
    std::optional<InstructionDecoder::Decoded> decoded;
    if (decoder) decoded = decoder->Decode(room, address);
    if (!decoded) {
      const std::string bytes(room.substr(0, UndecodedBytes(arch, room)));
      decoded = {.size = bytes.size(), .text = "(bytes " + ToHex(bytes) + ")"};
    }

    instructions.push_back({.address = address, .size = decoded->size, .text = std::move(decoded->text)});
    code.remove_prefix(decoded->size);
    address += decoded->size;
  }
  return instructions;
}

std::string WhyNotDisassembled(const std::string& architecture) {
  const HostArch& arch = HostArchNamed(architecture);
  if (MakeDecoder(arch) != nullptr) return "";

  const std::string shown = "The instructions are shown as bytes, because ";
  const std::string by_hand = "look these addresses up in what the target's objdump -d prints.";
  if (arch.make_decoder == nullptr)
    return shown + "xprof cannot disassemble " + architecture + " code; " + by_hand;
  return shown + "this xprof's Capstone library does not know " + architecture +
         ". Build xprof with a whole Capstone 5 or later, or " + by_hand;
}

}  // namespace xprof
