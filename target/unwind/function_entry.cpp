#include "target/unwind/function_entry.h"

#include <algorithm>

namespace xprof {
namespace {

// x86 is searched at every byte, so it may see a jump that is none; that only costs a count.
bool X86JumpsToStart(const std::string& code) {
  for (size_t at = 0; at < code.size(); ++at) {
    ByteReader in(code.data() + at, code.size() - at);
    const auto opcode = in.Fixed<uint8_t>();
    int64_t distance = 0;
    if (opcode == 0xeb || (opcode & 0xf0) == 0x70) {
      distance = int64_t{in.Fixed<int8_t>()};
    } else if (opcode == 0xe9 || (opcode == 0x0f && (in.Fixed<uint8_t>() & 0xf0) == 0x80)) {
      distance = in.Fixed<int32_t>();
    }
    if (in.ok() && distance == code.data() - in.position()) return true;
  }
  return false;
}

bool ArmJumpsToStart(const std::string& code) {
  ByteReader in(code);
  for (uint32_t index = 0; !in.empty(); ++index) {
    const auto word = in.Fixed<uint32_t>();
    const auto goes_back = [&](unsigned shift, unsigned bits) {
      return (((word >> shift) + index) & ((1U << bits) - 1)) == 0;
    };
    const bool is_conditional =
        (word & 0xff000010) == 0x54000000 || (word & 0x7e000000) == 0x34000000;  // b.cond, cbz
    if (((word & 0xfc000000) == 0x14000000 && goes_back(0, 26)) || (is_conditional && goes_back(5, 19)) ||
        ((word & 0x7e000000) == 0x36000000 && goes_back(5, 14))) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool FindCountableEntry(Architecture architecture, UnwindModule& module, uint64_t offset,
                        uint64_t& entry_offset) {
  constexpr uint32_t kMaxSearchedBytes = 64 << 10;
  const bool is_x86 = architecture == Architecture::kX86_64;
  uint64_t address = 0;
  if (!module.layout().OffsetToAddress(offset, address) || module.layout().FindPlt(address) != nullptr)
    return false;
  for (const CfiTable& table : module.tables()) {
    const CfiTable::Entry* function = table.Find(address);
    if (function == nullptr) continue;
    entry_offset = offset - (address - function->start);
    const CompactRule rule = module.RuleAt(entry_offset);
    if (rule.kind != CompactRule::Kind::kFromSp || rule.cfa_offset != (is_x86 ? 8 : 0)) return false;
    const std::string code = module.file().Read(entry_offset, std::min(function->length, kMaxSearchedBytes));
    return !(is_x86 ? X86JumpsToStart(code) : ArmJumpsToStart(code));
  }
  return false;
}

}  // namespace xprof
