#include "target/unwind/function_entry.h"

#include <algorithm>
#include <string>

namespace xprof {

bool FindCountableEntry(UnwindModule& module, uint64_t file_offset, uint64_t& entry_offset) {
  constexpr uint32_t kMaxSearchedBytes = 64 << 10;
  const UnwindData& data = module.data();
  uint64_t link_address = 0;
  if (!data.layout().OffsetToAddress(file_offset, link_address)) return false;
  if (data.layout().FindPlt(link_address) != nullptr) return false;

  const CfiTable::Entry* function = data.FindCfiEntry(link_address);
  if (function == nullptr) return false;
  entry_offset = file_offset - (link_address - function->start);

  // A cold part starts with the frame of the function that jumps to it.
  if (!IsAsJustCalled(module.RuleAt(entry_offset), data.arch())) return false;

  const std::string code = data.file().Read(entry_offset, std::min(function->length, kMaxSearchedBytes));
  return !data.arch().jumps_to_start(code);
}

}  // namespace xprof
