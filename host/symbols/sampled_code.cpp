#include "host/symbols/sampled_code.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "host/code/skid.h"
#include "host/code/sweep.h"
#include "target/arch/arch.h"
#include "target/arch/host.h"

namespace xprof {
namespace {

constexpr uint64_t kMaxCodeBlockBytes = 1 << 20;  // docs/result-format.md states this limit.

class SampledCodeReader {
 public:
  SampledCodeReader(const ElfFile& binary, const KnownFunctions& functions,
                    const std::vector<uint64_t>& sampled, const std::vector<uint64_t>& in_stacks)
      : binary_(binary),
        functions_(functions),
        sampled_(sampled),
        in_stacks_(in_stacks),
        decoder_(MakeDecoder(ArchitectureName(binary.layout().machine))) {}

  SampledCode Read() {
    for (const uint64_t address : sampled_) AddPart(FindFunction(address), address);
    if (!decoder_) return std::move(code_);
    for (auto& [address, parts] : parts_of_function_) {
      std::vector<DecodedPart> decoded = DecodeAndFollow(parts);
      if (functions_.has_debug_data)
        FindFurtherAddresses(AnalyzedFunction(*decoder_, std::move(decoded)), parts);
    }
    return std::move(code_);
  }

 private:
  // A stripped Go program still has its own table.
  FunctionExtent FindFunction(uint64_t address) {
    FunctionExtent extent = functions_.table.Find(address);
    if (!extent.name.empty() || functions_.go == nullptr) return extent;
    const std::optional<GoSymbols::Description> in_go = functions_.go->Describe(address);
    if (!in_go) return extent;
    const DebugScope* scope = in_go->point.OutermostScope();
    return {.range = in_go->function,
            .name = scope != nullptr ? scope->name() : "",
            .own_start = in_go->function.start};
  }

  void AddPart(const FunctionExtent& extent, uint64_t address_in_unit) {
    const bool is_new = part_starts_.insert(extent.range.start).second;
    if (!is_new) return;
    const uint64_t size = std::min(extent.range.end - extent.range.start, kMaxCodeBlockBytes);
    CodeBlock block{.address = extent.range.start,
                    .bytes = binary_.ReadAtAddress(extent.range.start, size),
                    .function_address = extent.own_start};
    code_.parts.push_back({.block = std::move(block), .address_in_unit = address_in_unit});
    parts_of_function_[extent.own_start].push_back(&code_.parts.back().block);
  }

  std::vector<DecodedPart> DecodeAndFollow(std::vector<CodeBlock*>& parts) {
    std::vector<DecodedPart> decoded;
    // The list grows, since a part may jump to another that has no samples.
    while (decoded.size() < parts.size()) {
      CodeBlock& part = *parts[decoded.size()];
      decoded.push_back({.block = &part, .instructions = Sweep(*decoder_, part)});
      FollowTargets(decoded.back().instructions, part);
    }
    return decoded;
  }

  void FindFurtherAddresses(const AnalyzedFunction& function, const std::vector<CodeBlock*>& parts) {
    std::set<uint32_t> seen_loops;
    for (const CodeBlock* part : parts) {
      for (const uint64_t address : AddressesIn(*part, sampled_)) {
        const uint64_t holder = AddressThatHeldUp(function, address);
        code_.held_up_by.emplace(address, holder);
        code_.further_addresses.insert(holder);
        AddControlsOfLoopsAround(function, holder, seen_loops);
      }
      for (const uint64_t address : AddressesIn(*part, in_stacks_)) {
        AddControlsOfLoopsAround(function, address, seen_loops);
      }
    }
  }

  void FollowTargets(const std::vector<MachineInstruction>& instructions, CodeBlock& part) {
    std::map<uint64_t, Callee> callees;
    for (const MachineInstruction& instruction : instructions) {
      const uint64_t target = instruction.target;
      const bool stays_inside = instruction.IsDirectJump() && part.Contains(target);
      if (target == 0 || stays_inside || callees.contains(target)) continue;
      callees.emplace(target, FollowTarget(instruction, part));
    }
    // The names of templates have no bound, and a record must fit into a chunk.
    size_t room = kMaxCodeBlockBytes;
    for (auto& [address, callee] : callees) {
      if (callee.name.empty() || callee.name.size() > room) continue;
      room -= callee.name.size();
      part.callees.push_back(std::move(callee));
    }
  }

  Callee FollowTarget(const MachineInstruction& instruction, const CodeBlock& part) {
    const uint64_t target = instruction.target;
    if (!instruction.HasDirectTarget())
      return {.address = target, .name = functions_.table.NameBehindSlot(target)};

    const FunctionExtent extent = FindFunction(target);
    const bool is_own_part = instruction.IsDirectJump() && extent.own_start == part.function_address;
    if (is_own_part) {
      AddPart(extent, target);
      code_.further_addresses.insert(target);
    }
    // A function's name would mislead for a place in its middle.
    const bool has_name = is_own_part || target == extent.range.start;
    return {.address = target, .name = has_name ? extent.name : "", .is_own_part = is_own_part};
  }

  void AddControlsOfLoopsAround(const AnalyzedFunction& function, uint64_t address,
                                std::set<uint32_t>& seen_loops) {
    const std::optional<uint32_t> index = function.flow.IndexAt(address);
    if (!index) return;
    uint32_t loop = function.loops.InnermostLoopOf(*index);
    while (loop != LoopForest::kNone && seen_loops.insert(loop).second) {
      for (const uint32_t control : ControlsOfLoop(function.flow, function.loops, loop)) {
        code_.further_addresses.insert(function.flow.instructions()[control].address);
      }
      loop = function.loops.ParentOf(loop);
    }
  }

  static std::span<const uint64_t> AddressesIn(const CodeBlock& block, const std::vector<uint64_t>& sorted) {
    const auto first = std::ranges::lower_bound(sorted, block.address);
    const auto is_inside = [&](uint64_t address) { return block.Contains(address); };
    return {first, std::partition_point(first, sorted.end(), is_inside)};
  }

  const ElfFile& binary_;
  const KnownFunctions& functions_;
  const std::vector<uint64_t>& sampled_;
  const std::vector<uint64_t>& in_stacks_;
  const std::unique_ptr<InstructionDecoder> decoder_;  // Null for a machine that xprof cannot decode.
  SampledCode code_;
  std::set<uint64_t> part_starts_;
  std::map<uint64_t, std::vector<CodeBlock*>> parts_of_function_;
};

}  // namespace

SampledCode ReadSampledCode(const ElfFile& binary, const KnownFunctions& functions,
                            const std::vector<uint64_t>& sampled, const std::vector<uint64_t>& in_stacks) {
  return SampledCodeReader(binary, functions, sampled, in_stacks).Read();
}

}  // namespace xprof
