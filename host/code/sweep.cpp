#include "host/code/sweep.h"

#include <algorithm>
#include <set>
#include <string_view>

namespace xprof {
namespace {

class Sweeper {
 public:
  Sweeper(const CodeBlock& block, const std::vector<uint64_t>& known_starts)
      : block_(block), known_starts_(known_starts) {}

  std::vector<MachineInstruction> Run(InstructionDecoder& decoder) {
    size_t distance = 0;
    while (distance < block_.bytes.size()) {
      const uint64_t address = block_.address + distance;
      const std::string_view room = UpToNextKnownStart(distance);
      if (const std::optional<MachineInstruction> instruction = decoder.Decode(room, address)) {
        instructions_.push_back(*instruction);
        if (instruction->IsDirectJump()) jump_targets_.push_back(instruction->target);
        distance += instruction->size;
      } else {
        const size_t size = std::min<uint64_t>(room.size(), DistanceToNextHint(distance));
        AddUnknownBytes(address, size);
        distance += size;
      }
    }
    return std::move(instructions_);
  }

 private:
  std::string_view UpToNextKnownStart(size_t distance) const {
    const uint64_t address = block_.address + distance;
    const std::string_view rest = std::string_view(block_.bytes).substr(distance);
    const auto next = std::ranges::upper_bound(known_starts_, address);
    return next != known_starts_.end() ? rest.substr(0, *next - address) : rest;
  }

  // To the next start of a source line, or target of a jump that was already seen.
  uint64_t DistanceToNextHint(size_t distance) {
    const uint64_t address = block_.address + distance;
    sorted_targets_.insert(jump_targets_.begin(), jump_targets_.end());
    jump_targets_.clear();

    const auto target = sorted_targets_.upper_bound(address);
    const uint64_t to_target = target != sorted_targets_.end() ? *target - address : UINT64_MAX;
    const auto line = std::ranges::upper_bound(block_.lines, distance, {}, &LineRow::distance);
    const bool has_later_line = line != block_.lines.end() && line->distance > distance;
    return has_later_line ? std::min(to_target, line->distance - distance) : to_target;
  }

  void AddUnknownBytes(uint64_t address, size_t size) {
    constexpr size_t kBytesInRow = 8;
    for (size_t done = 0; done < size; done += kBytesInRow) {
      const auto row_size = static_cast<uint8_t>(std::min(kBytesInRow, size - done));
      instructions_.push_back({.address = address + done, .size = row_size, .is_decoded = false});
    }
  }

  const CodeBlock& block_;
  const std::vector<uint64_t>& known_starts_;
  std::vector<MachineInstruction> instructions_;
  // Most code has no unknown bytes, so targets are sorted only when some are met.
  std::vector<uint64_t> jump_targets_;
  std::set<uint64_t> sorted_targets_;
};

}  // namespace

std::vector<MachineInstruction> Sweep(InstructionDecoder& decoder, const CodeBlock& block,
                                      const std::vector<uint64_t>& known_starts) {
  return Sweeper(block, known_starts).Run(decoder);
}

}  // namespace xprof
