#include "host/symbols/disassembly/disassembler.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string_view>

#include "host/code/sweep.h"
#include "host/symbols/names/names.h"
#include "target/arch/host.h"
#include "target/base/bytes.h"

namespace xprof {
namespace {

using LabelsByAddress = std::map<uint64_t, std::string>;

std::string AsData(std::string_view bytes) { return "(bytes " + ToHex(std::string(bytes)) + ")"; }

std::vector<Instruction> RowsOfUnknownMachine(const CodeBlock& block) {
  // So that every sample in code of two- and four-byte instructions still starts a row.
  constexpr size_t kBytesInRow = 2;
  std::vector<Instruction> rows;
  for (size_t distance = 0; distance < block.bytes.size(); distance += kBytesInRow) {
    const std::string_view bytes = block.BytesAt(block.address + distance, kBytesInRow);
    rows.push_back({.address = block.address + distance, .size = bytes.size(), .text = AsData(bytes)});
  }
  return rows;
}

LabelsByAddress LabelsOf(const std::vector<MachineInstruction>& instructions) {
  std::set<uint64_t> targets;
  for (const MachineInstruction& instruction : instructions) {
    if (instruction.IsDirectJump()) targets.insert(instruction.target);
  }

  LabelsByAddress labels;
  for (const MachineInstruction& instruction : instructions) {
    if (!targets.contains(instruction.address)) continue;
    labels.emplace(instruction.address, fmt::format(".L{}", labels.size() + 1));
  }
  return labels;
}

// Empty if it has no target, or the target no name.
std::string NameOfTarget(const MachineInstruction& instruction, const CodeBlock& block,
                         const LabelsByAddress& labels) {
  const auto label = labels.find(instruction.target);
  if (instruction.IsDirectJump() && label != labels.end()) return label->second;
  const Callee* callee = block.CalleeAt(instruction.target);
  if (callee == nullptr) return "";
  return (callee->is_own_part ? "another part of " : "") + DemangleWithStubSuffix(callee->name).name;
}

}  // namespace

std::vector<Instruction> Disassemble(const std::string& architecture, const CodeBlock& block,
                                     const std::vector<uint64_t>& known_starts) {
  const std::unique_ptr<InstructionDecoder> decoder = MakeDecoder(architecture);
  if (!decoder) return RowsOfUnknownMachine(block);

  const std::vector<MachineInstruction> instructions = Sweep(*decoder, block, known_starts);
  const LabelsByAddress labels = LabelsOf(instructions);
  std::vector<Instruction> rows;
  for (const MachineInstruction& instruction : instructions) {
    Instruction& row =
        rows.emplace_back(Instruction{.address = instruction.address, .size = instruction.size});
    if (const auto label = labels.find(row.address); label != labels.end()) row.label = label->second;

    const std::string_view bytes = block.BytesAt(row.address, row.size);
    if (instruction.is_decoded) row.text = decoder->TextOf(bytes, instruction);
    if (row.text.empty()) row.text = AsData(bytes);
    const std::string target = NameOfTarget(instruction, block, labels);
    if (!target.empty()) row.text += " <" + target + ">";
  }
  return rows;
}

std::string WhyNotDisassembled(const std::string& architecture) {
  if (HostArchNamed(architecture).make_decoder != nullptr) return "";
  return "The instructions are shown as bytes, because xprof cannot disassemble " + architecture +
         " code; look these addresses up in what the target's objdump -d prints.";
}

}  // namespace xprof
