#include "target/unwind/go_frames.h"

#include <algorithm>
#include <functional>

#include "target/base/bytes.h"

namespace xprof {
namespace {

// The runtime's FuncFlag.
enum GoFunctionFlag : uint8_t { kGoTopFrame = 1, kGoWritesSp = 2, kGoAssembly = 4 };

// The start of the runtime's _func. Since Go 1.20 the number of the first line follows. Then comes an id,
// whose values change between releases, and then the flags.
struct GoFunctionRecord {
  uint32_t entry_offset;
  uint32_t name_offset;
  uint32_t argument_bytes;
  uint32_t defer_return;
  uint32_t pcsp;  // Where the table of frame sizes is.
  uint32_t pcfile;
  uint32_t pcln;
  uint32_t pcdata_count;
  uint32_t unit_offset;
};

GoFrame::Role GoRoleOf(const std::string& name, uint8_t flags) {
  using Role = GoFrame::Role;
  if ((flags & kGoTopFrame) != 0) return Role::kRoot;
  if (name == "runtime.asyncPreempt" || name == "runtime.sigpanic") return Role::kInjected;

  // The generated wrappers of the functions below have the same names, but are not assembly.
  if ((flags & kGoAssembly) == 0) return Role::kOrdinary;
  // These leave the goroutine for good: they start the scheduler afresh, which may run another.
  if (name == "runtime.mcall" || name == "runtime.morestack") return Role::kRoot;
  if (name == "runtime.systemstack") return Role::kSystemStack;
  if (name == "runtime.asmcgocall") return Role::kCgoCall;
  if (name == "runtime.cgocallback") return Role::kCgoCallback;
  return (flags & kGoWritesSp) != 0 ? Role::kOtherSwitch : Role::kOrdinary;
}

uint32_t FromZigzag(uint32_t encoded) {
  const bool is_negative = (encoded & 1) != 0;
  return is_negative ? ~(encoded >> 1) : encoded >> 1;
}

}  // namespace

// Go saves a link register at the bottom of the frame. The frame pointer is just below the return address.
CompactRule GoRule(const Arch& arch, const GoFrame& frame) {
  CompactRule rule;
  rule.kind = CompactRule::Kind::kFromSp;
  rule.cfa_offset = frame.size_bytes + arch.call_pushed_bytes();
  rule.return_slot = arch.has_link_register ? -frame.size_bytes : -arch.call_pushed_bytes();
  if (frame.size_bytes > 0 && arch.go.has_frame_pointers())
    rule.fp_slot = rule.return_slot - static_cast<int32_t>(arch.word_bytes);
  return rule;
}

std::unique_ptr<GoFrameTable> GoFrameTable::Find(const Arch& arch, const ByteSource& file,
                                                 const ElfLayout& layout) {
  GoTableHeader header;
  if (!FindGoTableHeader(arch, file, layout, header)) return nullptr;
  return std::make_unique<GoFrameTable>(file, header);
}

GoFrame GoFrameTable::FrameAt(uint64_t link_address) const {
  constexpr uint64_t kMostRecordBytes = 44;
  constexpr uint64_t kLongestNameOfInterest = 64;
  const uint64_t text_offset = link_address - header_.text_start;
  IndexEntry entry{};
  if (!FindFunction(text_offset, entry)) return {};

  const std::string bytes = ReadUpTo(header_.functions_offset + entry.record_offset, kMostRecordBytes);
  ByteReader in(bytes);
  const auto record = in.Fixed<GoFunctionRecord>();
  if (header_.magic != kGo118Magic) in.Skip(sizeof(uint32_t));  // The first line.
  in.Skip(sizeof(uint8_t));                                     // The id.
  const auto flags = in.Fixed<uint8_t>();

  GoFrame frame;
  if (!in.ok() || !ReadFrameSizes(record.pcsp, text_offset - entry.text_offset, frame)) return {};
  std::string name = ReadUpTo(header_.names_offset + record.name_offset, kLongestNameOfInterest);
  name.resize(std::min(name.size(), name.find('\0')));
  frame.role = GoRoleOf(name, flags);
  frame.entry = header_.text_start + entry.text_offset;
  frame.is_assembly = (flags & kGoAssembly) != 0;
  frame.name_hash = std::hash<std::string>()(name);
  return frame;
}

// A binary search. The index has one more entry than there are functions, for the end of the last.
bool GoFrameTable::FindFunction(uint64_t text_offset, IndexEntry& entry) const {
  uint64_t low = 0;
  uint64_t high = header_.function_count;
  if (text_offset < EntryAt(low).text_offset || text_offset >= EntryAt(high).text_offset) return false;

  while (high - low > 1) {
    const uint64_t middle = low + (high - low) / 2;
    if (EntryAt(middle).text_offset <= text_offset) {
      low = middle;
    } else {
      high = middle;
    }
  }
  entry = EntryAt(low);
  return true;
}

GoFrameTable::IndexEntry GoFrameTable::EntryAt(uint64_t index) const {
  const uint64_t file_offset = header_.file_offset + header_.functions_offset + index * sizeof(IndexEntry);
  IndexEntry entry{};
  return file_.ReadAt(file_offset, &entry, sizeof entry) ? entry : IndexEntry{};
}

// The table is pairs of varints: a change of the size, and for how much code the new size holds.
bool GoFrameTable::ReadFrameSizes(uint32_t table_offset, uint64_t bytes_from_entry, GoFrame& frame) const {
  constexpr uint64_t kMostTableBytes = 8192;
  constexpr uint32_t kLargestFrameSize = 1 << 30;
  if (table_offset == 0) return false;  // This is C code that Go's own linker has put among the functions.

  const std::string bytes = ReadUpTo(header_.values_offset + table_offset, kMostTableBytes);
  ByteReader in(bytes);
  uint32_t size = UINT32_MAX;  // It starts at -1.
  uint64_t covered_bytes = 0;
  while (covered_bytes <= bytes_from_entry) {
    const auto change = static_cast<uint32_t>(in.Varint());
    if (change == 0) return false;  // The table has ended.
    size += FromZigzag(change);
    if (frame.first_size_bytes == 0) frame.first_size_bytes = static_cast<int32_t>(size);
    covered_bytes += in.Varint() * header_.pc_quantum;
  }
  frame.size_bytes = static_cast<int32_t>(size);
  return in.ok() && size <= kLargestFrameSize;
}

std::string GoFrameTable::ReadUpTo(uint64_t offset_from_header, uint64_t count) const {
  const uint64_t file_offset = header_.file_offset + offset_from_header;
  if (file_offset >= file_.size()) return {};
  return file_.Read(file_offset, std::min(count, file_.size() - file_offset));
}

}  // namespace xprof
