// The flow of control within one function, from instruction to instruction.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "host/result/image_symbols.h"
#include "target/arch/host_decoder.h"

namespace xprof {

// For each node of a graph, those that its edges lead to.
class EdgeLists {
 public:
  using Edge = std::pair<uint32_t, uint32_t>;  // From and to.

  EdgeLists() = default;
  EdgeLists(const std::vector<Edge>& edges, size_t node_count);

  std::span<const uint32_t> From(uint32_t node) const {
    return std::span(ends_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> ends_;
};

// One of a function's blocks, such as its body or its cold part.
struct DecodedPart {
  const CodeBlock* block = nullptr;
  std::vector<MachineInstruction> instructions;  // As Sweep() gives them.
};

// Instructions go by their index, in the order of their addresses. The decoder and the blocks must outlive
// it.
class FunctionFlow {
 public:
  FunctionFlow(InstructionDecoder& decoder, std::vector<DecodedPart> parts);

  const std::vector<MachineInstruction>& instructions() const { return instructions_; }
  // The instruction that covers the address.
  std::optional<uint32_t> IndexAt(uint64_t address) const;
  const CodeBlock& PartOf(uint32_t index) const;
  LineRow LineOf(uint32_t index) const { return PartOf(index).LineAt(instructions_[index].address); }
  InstructionWork WorkOf(uint32_t index) const;

  std::span<const uint32_t> SuccessorsOf(uint32_t index) const { return successors_.From(index); }
  std::span<const uint32_t> PredecessorsOf(uint32_t index) const { return predecessors_.From(index); }
  // With several, it is not certain which one leads to a case.
  size_t indirect_jump_count() const { return indirect_jump_count_; }

 private:
  bool FallsThrough(uint32_t index) const;
  bool StartsPart(uint32_t index) const { return instructions_[index].address == PartOf(index).address; }
  void AddJumpEdges(std::vector<EdgeLists::Edge>& edges) const;
  // Returns the instructions that no edge leads to, and that are no padding.
  std::vector<uint32_t> AddFallThroughEdges(std::vector<EdgeLists::Edge>& edges) const;
  void AddSwitchEdges(const std::vector<uint32_t>& cases, std::vector<EdgeLists::Edge>& edges);

  InstructionDecoder* decoder_;
  std::vector<const CodeBlock*> parts_;  // By address.
  std::vector<MachineInstruction> instructions_;
  EdgeLists successors_;
  EdgeLists predecessors_;
  size_t indirect_jump_count_ = 0;
};

}  // namespace xprof
