#include "host/code/function_flow.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <string_view>

#include "target/base/host_text.h"

namespace xprof {
namespace {

// The code after a call of one of these belongs to another path, and an edge to it could close a false loop.
bool NeverReturns(std::string_view callee) {
  constexpr std::string_view kNames[] = {"abort",
                                         "exit",
                                         "_exit",
                                         "__assert_fail",
                                         "__stack_chk_fail",
                                         "_Unwind_Resume",
                                         "__cxa_throw",
                                         "__cxa_rethrow",
                                         "longjmp",
                                         "__longjmp_chk",
                                         "pthread_exit",
                                         "_ZSt9terminatev",
                                         "__clang_call_terminate"};
  const std::string_view name = callee.substr(0, callee.find('@'));
  const bool is_thrower_of_library = name.starts_with("_ZSt") && ContainsAny(name, {"__throw_"});
  return is_thrower_of_library || std::ranges::count(kNames, name) > 0 ||
         StartsWithAny(name, {"_gfortran_runtime_error", "_gfortran_os_error", "_gfortran_stop",
                              "__cxa_throw_", "runtime.panic"});
}

}  // namespace

EdgeLists::EdgeLists(const std::vector<Edge>& edges, size_t node_count)
    : starts_(node_count + 1), ends_(edges.size()) {
  // This is a counting sort. The sums are where each list ends, and filling moves them to its start.
  for (const auto& [from, to] : edges) ++starts_[from];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const auto& [from, to] : edges) {
    --starts_[from];
    ends_[starts_[from]] = to;
  }
}

FunctionFlow::FunctionFlow(InstructionDecoder& decoder, std::vector<DecodedPart> parts) : decoder_(&decoder) {
  std::ranges::sort(parts, {}, [](const DecodedPart& part) { return part.block->address; });
  uint64_t free_from = 0;
  for (const DecodedPart& part : parts) {
    // A damaged result may have blocks that overlap, or that run past the last address.
    const uint64_t end = part.block->address + part.block->bytes.size();
    if (part.block->address < free_from || end <= part.block->address) continue;
    free_from = end;
    parts_.push_back(part.block);
    instructions_.insert(instructions_.end(), part.instructions.begin(), part.instructions.end());
  }

  std::vector<EdgeLists::Edge> edges;
  AddJumpEdges(edges);
  const std::vector<uint32_t> unreached = AddFallThroughEdges(edges);
  AddSwitchEdges(unreached, edges);

  successors_ = EdgeLists(edges, instructions_.size());
  for (auto& [from, to] : edges) std::swap(from, to);
  predecessors_ = EdgeLists(edges, instructions_.size());
}

std::optional<uint32_t> FunctionFlow::IndexAt(uint64_t address) const {
  const auto next = std::ranges::upper_bound(instructions_, address, {}, &MachineInstruction::address);
  if (next == instructions_.begin() || address >= std::prev(next)->end()) return std::nullopt;
  return static_cast<uint32_t>(std::prev(next) - instructions_.begin());
}

const CodeBlock& FunctionFlow::PartOf(uint32_t index) const {
  const auto next = std::ranges::upper_bound(parts_, instructions_[index].address, {}, &CodeBlock::address);
  return **std::prev(next);
}

InstructionWork FunctionFlow::WorkOf(uint32_t index) const {
  const MachineInstruction& instruction = instructions_[index];
  return decoder_->WorkOf(PartOf(index).BytesAt(instruction.address, instruction.size));
}

bool FunctionFlow::FallsThrough(uint32_t index) const {
  const MachineInstruction& instruction = instructions_[index];
  if (instruction.IsCall()) {
    const Callee* callee = PartOf(index).CalleeAt(instruction.target);
    return callee == nullptr || !NeverReturns(callee->name);
  }
  return instruction.flow == Flow::kNext || instruction.flow == Flow::kBranch;
}

void FunctionFlow::AddJumpEdges(std::vector<EdgeLists::Edge>& edges) const {
  for (uint32_t index = 0; index < instructions_.size(); ++index) {
    if (!instructions_[index].IsDirectJump()) continue;
    const std::optional<uint32_t> target = IndexAt(instructions_[index].target);
    if (target) edges.emplace_back(index, *target);
  }
}

std::vector<uint32_t> FunctionFlow::AddFallThroughEdges(std::vector<EdgeLists::Edge>& edges) const {
  std::vector<bool> is_reached(instructions_.size());
  for (const auto& [from, to] : edges) is_reached[to] = true;

  std::vector<uint32_t> unreached;
  for (uint32_t index = 0; index < instructions_.size(); ++index) {
    if (!is_reached[index] && !StartsPart(index)) {
      // The padding before a jump's target never runs, and must not count as a way into it.
      if (instructions_[index].is_padding) continue;
      unreached.push_back(index);
    }

    const uint32_t next = index + 1;
    if (next == instructions_.size() || StartsPart(next) || !FallsThrough(index)) continue;
    edges.emplace_back(index, next);
    is_reached[next] = true;
  }
  return unreached;
}

// A result does not hold jump tables, since they are data. But code that nothing else leads to can only be a
// case of a switch, or an exception's handler. It goes to the indirect jump that stands last before it in the
// source, or else in the code.
void FunctionFlow::AddSwitchEdges(const std::vector<uint32_t>& cases, std::vector<EdgeLists::Edge>& edges) {
  using FileAndLine = std::pair<uint32_t, uint32_t>;
  std::vector<uint32_t> jumps;
  std::map<FileAndLine, uint32_t> jump_by_line;
  for (uint32_t index = 0; index < instructions_.size(); ++index) {
    if (instructions_[index].flow != Flow::kIndirectJump) continue;
    ++indirect_jump_count_;
    const LineRow row = LineOf(index);
    const uint32_t first_of_line = jump_by_line.try_emplace({row.file, row.line}, index).first->second;
    // Compilers copy the jump of a switch in a loop to the end of each case.
    const bool is_copy = row.line != 0 && first_of_line != index;
    if (is_copy) {
      edges.emplace_back(index, first_of_line);
    } else {
      jumps.push_back(index);
    }
  }
  if (jumps.empty()) return;

  for (const uint32_t start : cases) {
    const LineRow row = LineOf(start);
    const auto later_in_source = jump_by_line.upper_bound({row.file, row.line});
    if (row.line != 0 && later_in_source != jump_by_line.begin()) {
      const auto& [place, jump] = *std::prev(later_in_source);
      if (place.first == row.file) {
        edges.emplace_back(jump, start);
        continue;
      }
    }
    const auto later_in_code = std::ranges::upper_bound(jumps, start);
    edges.emplace_back(later_in_code == jumps.begin() ? jumps.front() : *std::prev(later_in_code), start);
  }
}

}  // namespace xprof
