#include "target/unwind/go_frames.h"

#include <algorithm>
#include <functional>

#include "target/base/bytes.h"

namespace xprof {
namespace {

constexpr uint32_t kGo118Magic = 0xfffffff0;
constexpr uint32_t kGo120Magic = 0xfffffff1;
constexpr uint8_t kGoAssemblyFlag = 4;

bool IsGoHeader(const GoFrameTable::Header& header, Architecture architecture, uint64_t bytes_left) {
  const uint8_t instruction_bytes = architecture == Architecture::kX86_64 ? 1 : 4;
  return (header.magic == kGo118Magic || header.magic == kGo120Magic) && header.padding == 0 &&
         header.instruction_bytes == instruction_bytes && header.pointer_bytes == 8 &&
         header.names < header.values && header.values < header.functions && header.functions < bytes_left &&
         header.function_count < bytes_left;
}

// A C linker merges the table of a position-independent program into other data.
const Elf64_Shdr* SectionWithGoTable(const ElfLayout& layout) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const Elf64_Shdr* section = layout.FindSection(name)) return section;
  }
  return layout.FindSection(".go.buildinfo") != nullptr ? layout.FindSection(".data.rel.ro") : nullptr;
}

// Calls `visit` with each entry of a section and its address, until it returns true.
template <typename Entry, typename Visit>
bool FindInSection(const ByteSource& file, const Elf64_Shdr& section, const Visit& visit) {
  constexpr uint64_t kBlockBytes = 4096 * sizeof(Entry);
  for (uint64_t done = 0; done < section.sh_size; done += kBlockBytes) {
    const std::string block =
        file.Read(section.sh_offset + done, std::min(kBlockBytes, section.sh_size - done));
    if (block.empty()) return false;
    for (size_t at = 0; at + sizeof(Entry) <= block.size(); at += sizeof(Entry)) {
      if (visit(ByteReader(block.data() + at, sizeof(Entry)).Fixed<Entry>(), section.sh_addr + done + at))
        return true;
    }
  }
  return false;
}

// Since Go 1.26 only the runtime's moduledata tells where the code starts. That begins with pointers to the
// table and to its names. lld writes such pointers into relocations alone. Zero if it is not found.
uint64_t FindGoTextStart(const ByteSource& file, const ElfLayout& layout, uint64_t table, uint64_t names) {
  constexpr uint64_t kTextField = 22 * 8;
  uint64_t candidate = 0;
  uint64_t module = 0;
  uint64_t text = 0;
  const auto visit_pointer = [&](uint64_t pointer, uint64_t address) {
    if (pointer == table) candidate = address;
    if (pointer == names && address == candidate + 8) module = candidate;
    if (module != 0 && address == module + kTextField) text = pointer;
    return text != 0;
  };
  const auto visit_relocation = [&](const Elf64_Rela& relocation, uint64_t /*address*/) {
    return visit_pointer(static_cast<uint64_t>(relocation.r_addend), relocation.r_offset);
  };
  for (const ElfSection& section : layout.sections) {
    const bool may_hold_module = section.name == ".go.module" || section.name == ".noptrdata";
    if (may_hold_module && FindInSection<uint64_t>(file, section.header, visit_pointer)) break;
    if (section.header.sh_type == SHT_RELA &&
        FindInSection<Elf64_Rela>(file, section.header, visit_relocation))
      break;
  }
  return text;
}

GoFrame::Role GoRoleOf(const std::string& name, uint8_t flags) {
  using Role = GoFrame::Role;
  constexpr uint8_t kIsTopFrame = 1;
  constexpr uint8_t kWritesSp = 2;
  if ((flags & kIsTopFrame) != 0) return Role::kRoot;
  if (name == "runtime.asyncPreempt" || name == "runtime.sigpanic") return Role::kInjected;
  // The generated wrappers of the functions below have their names, but are not assembly.
  if ((flags & kGoAssemblyFlag) == 0) return Role::kOrdinary;
  // These leave the goroutine for good: they start the scheduler afresh, which may run another.
  if (name == "runtime.mcall" || name == "runtime.morestack") return Role::kRoot;
  if (name == "runtime.systemstack") return Role::kSystemStack;
  if (name == "runtime.asmcgocall") return Role::kCgoCall;
  if (name == "runtime.cgocallback") return Role::kCgoCallback;
  return (flags & kWritesSp) != 0 ? Role::kOtherSwitch : Role::kOrdinary;
}

}  // namespace

// On aarch64 the link register is saved at the bottom of the frame, and the frame pointer just below it.
CompactRule GoRule(Architecture architecture, const GoFrame& frame) {
  const bool is_x86 = architecture == Architecture::kX86_64;
  CompactRule rule;
  rule.kind = CompactRule::Kind::kFromSp;
  rule.cfa_offset = is_x86 ? frame.size + 8 : frame.size;
  rule.return_slot = is_x86 ? -8 : -frame.size;
  if (frame.size > 0) rule.fp_slot = rule.return_slot - 8;
  return rule;
}

std::unique_ptr<GoFrameTable> GoFrameTable::Find(Architecture architecture, const ByteSource& file,
                                                 const ElfLayout& layout) {
  constexpr uint64_t kBlockBytes = 64 << 10;
  const Elf64_Shdr* section = SectionWithGoTable(layout);
  if (section == nullptr) return nullptr;
  for (uint64_t done = 0; done < section->sh_size; done += kBlockBytes) {
    const uint64_t left = section->sh_size - done;
    const std::string block =
        file.Read(section->sh_offset + done, std::min(kBlockBytes + sizeof(Header), left));
    if (block.empty()) return nullptr;
    for (size_t at = 0; at + sizeof(Header) <= block.size(); at += alignof(Header)) {
      auto header = ByteReader(block.data() + at, sizeof(Header)).Fixed<Header>();
      if (!IsGoHeader(header, architecture, left - at)) continue;
      const uint64_t table = section->sh_addr + done + at;
      if (header.text_start == 0)
        header.text_start = FindGoTextStart(file, layout, table, table + header.names);
      if (header.text_start == 0) return nullptr;
      return std::make_unique<GoFrameTable>(file, section->sh_offset + done + at, header);
    }
  }
  return nullptr;
}

GoFrame GoFrameTable::FrameAt(uint64_t link_address) {
  constexpr size_t kMostCachedFrames = 20000;
  if (const GoFrame* cached = frames_.Find(link_address)) return *cached;
  const GoFrame frame = ReadFrame(link_address);
  if (frames_.size() >= kMostCachedFrames) frames_.Clear();
  if (link_address != FlatMap<GoFrame>::kEmpty) frames_.Insert(link_address).first = frame;
  return frame;
}

GoFrame GoFrameTable::ReadFrame(uint64_t link_address) const {
  // The index has one more entry than there are functions, for the end of the last.
  const uint64_t distance = link_address - header_.text_start;
  uint64_t low = 0;
  uint64_t high = header_.function_count;
  if (distance < EntryAt(low).start || distance >= EntryAt(high).start) return {};
  while (high - low > 1) {
    const uint64_t middle = low + (high - low) / 2;
    if (EntryAt(middle).start <= distance) {
      low = middle;
    } else {
      high = middle;
    }
  }
  const IndexEntry entry = EntryAt(low);

  constexpr uint64_t kRecordBytes = 44;
  constexpr uint64_t kLongestNameOfInterest = 64;
  const std::string record = ReadUpTo(header_.functions + entry.record, kRecordBytes);
  ByteReader in(record);
  in.Skip(4);  // The entry again.
  const auto name_offset = in.Fixed<uint32_t>();
  in.Skip(8);  // The size of the arguments, and where deferred calls are made.
  const auto size_table = in.Fixed<uint32_t>();
  in.Skip(header_.magic == kGo118Magic ? 16 : 20);  // Other tables; since Go 1.20 also the first line.
  in.Skip(1);  // The function's id, whose values change between releases.
  const auto flags = in.Fixed<uint8_t>();

  GoFrame frame;
  if (!in.ok() || !ReadFrameSize(size_table, distance - entry.start, frame.size)) return {};
  std::string name = ReadUpTo(header_.names + name_offset, kLongestNameOfInterest);
  name.resize(std::min(name.size(), name.find('\0')));
  frame.role = GoRoleOf(name, flags);
  frame.is_assembly = (flags & kGoAssemblyFlag) != 0;
  frame.name_hash = std::hash<std::string>()(name);
  return frame;
}

GoFrameTable::IndexEntry GoFrameTable::EntryAt(uint64_t index) const {
  IndexEntry entry{};
  file_.ReadAt(file_offset_ + header_.functions + index * sizeof entry, &entry, sizeof entry);
  return entry;
}

// The table is pairs of varints: a zigzag change of the value, and for how many instructions it then holds.
bool GoFrameTable::ReadFrameSize(uint32_t table, uint64_t distance_from_entry, int32_t& size) const {
  constexpr uint64_t kMostTableBytes = 8192;
  constexpr uint32_t kLargestSize = 1 << 30;
  if (table == 0) return false;  // C code that Go's own linker has put among the functions.
  const std::string bytes = ReadUpTo(header_.values + table, kMostTableBytes);
  ByteReader in(bytes);
  uint32_t value = UINT32_MAX;  // It starts at -1.
  for (uint64_t end = 0; end <= distance_from_entry;) {
    const auto change = static_cast<uint32_t>(in.Varint());
    if (change == 0) return false;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    end += in.Varint() * header_.instruction_bytes;
  }
  size = static_cast<int32_t>(value);
  return in.ok() && value <= kLargestSize;
}

std::string GoFrameTable::ReadUpTo(uint64_t from_header, uint64_t count) const {
  const uint64_t offset = file_offset_ + from_header;
  return offset < file_.size() ? file_.Read(offset, std::min(count, file_.size() - offset)) : std::string();
}

}  // namespace xprof
