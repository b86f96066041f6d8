#include "drivers/files/code_search.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "drivers/files/elf_placement.h"
#include "drivers/files/live_process.h"
#include "drivers/files/memory_match.h"
#include "drivers/files/rebuilt_elf.h"
#include "target/record/mapping_paths.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// How many mappings away the other parts of the same binary may be.
constexpr size_t kNeighbourhood = 8;

// Such as "app.apk@0x4000".
std::string NameOfEmbeddedElf(const std::string& bundle_path, uint64_t offset) {
  if (offset == 0) return bundle_path;
  char suffix[sizeof "@0xffffffffffffffff"];
  std::snprintf(suffix, sizeof suffix, "@%#" PRIx64, offset);
  return bundle_path + suffix;
}

// One search. Each method that starts with Try fills in `found_` if it returns true.
class CodeSearch {
 public:
  CodeSearch(FileKeeper& keeper, TaskId task, const Mapping& mapping, uint64_t address, FoundCode& found)
      : keeper_(keeper),
        task_(task),
        mapping_(mapping),
        address_(address),
        found_(found),
        memory_(OpenMemory(task)) {}

  // Files come before memory, since only they have all the names.
  bool Run(uint64_t time_ns) {
    if (!IsAnonymousPath(mapping_.path) && TryBundle(time_ns)) return true;
    if (!FindPresentArea()) return false;
    return TryProgram() || TryNeighbours() || TryHeadersInMemory();
  }

 private:
  bool TryBundle(uint64_t time_ns) {
    FileOrigin origin;
    if (FindOrigin(time_ns, task_, mapping_, origin) != FileLoss::kNone) return false;
    const auto bundle = keeper_.Open(origin).file;
    EmbeddedElf elf;
    if (!bundle || !FindEmbeddedElf(*bundle, mapping_, address_, elf)) return false;

    const MappedImage image = keeper_.KeepPart(task_, mapping_.path, origin, elf.offset, elf.size);
    return TryImage(image, elf.code, NameOfEmbeddedElf(mapping_.path, elf.offset));
  }

  // The process has run on since the mapping was made, and may have mapped something else there.
  bool FindPresentArea() {
    areas_ = ReadMemoryAreas(task_);
    area_ = AreaAt(areas_, address_);
    if (area_ == nullptr || !area_->IsOrdinaryMemory()) return false;

    const Mapping& present = area_->mapping;
    const bool has_same_inode = mapping_.inode == 0 || present.inode == mapping_.inode;
    const bool has_same_file = present.path == mapping_.path && has_same_inode;
    const bool is_alike = IsAnonymousPath(mapping_.path) ? area_->IsAnonymous() : has_same_file;
    if (!is_alike) return false;

    mapping_.inode = present.inode;
    mapping_.start = std::max(mapping_.start, present.start);
    mapping_.end = std::min(mapping_.end, present.end);
    found_.is_writable = area_->is_writable;
    return true;
  }

  // All of the program may have been moved to huge pages, so that no mapping names it any more.
  bool TryProgram() {
    const std::string link = ProcPath(static_cast<pid_t>(task_.tid), "exe");
    const std::string path = WithoutDeletedMark(ReadLinkTarget(link));
    FileOrigin origin;
    if (!FindOriginAt(link, origin)) return false;
    const auto file = keeper_.Open(origin).file;
    if (!file) return false;

    origin.paths.push_back(path);
    const ElfLayout layout = ReadElfLayout(*file);
    const uint64_t load_bias = EntryAddressOf(task_) - layout.header.e_entry;
    return TryLoadedFile(*file, layout, load_bias, path, origin);
  }

  // A library whose code was moved still has its other segments mapped nearby.
  bool TryNeighbours() {
    const size_t first = area_index() - std::min(area_index(), kNeighbourhood);
    const size_t end = std::min(area_index() + kNeighbourhood + 1, areas_.size());
    for (size_t index = first; index < end; ++index) {
      const MemoryArea& area = areas_[index];
      const bool is_other_file = !area.IsAnonymous() && area.mapping.inode != mapping_.inode;
      const bool may_be_segment = is_other_file && area.IsOrdinaryMemory() && !area.is_shared;
      if (may_be_segment && TryNeighbour(area.mapping)) return true;
    }
    return false;
  }

  bool TryNeighbour(const Mapping& neighbour) {
    FileOrigin origin;
    if (FindOrigin(kAsOfNow, task_, neighbour, origin) != FileLoss::kNone) return false;
    const auto file = keeper_.Open(origin).file;
    if (!file) return false;

    // Two segments may share a page of the file, so each that the neighbour overlaps gives a guess.
    const ElfLayout layout = ReadElfLayout(*file);
    const uint64_t end_offset = neighbour.file_offset + (neighbour.end - neighbour.start);
    for (const ElfSegment& segment : layout.segments) {
      const bool overlaps =
          segment.p_offset < end_offset && neighbour.file_offset < segment.p_offset + segment.p_filesz;
      if (segment.p_type != PT_LOAD || !overlaps) continue;
      const uint64_t segment_address = neighbour.start - neighbour.file_offset + segment.p_offset;
      if (TryLoadedFile(*file, layout, segment_address - segment.p_vaddr, neighbour.path, origin))
        return true;
    }
    return false;
  }

  bool TryLoadedFile(const ByteSource& file, const ElfLayout& layout, uint64_t load_bias,
                     const std::string& path, const FileOrigin& origin) {
    Mapping code;
    if (!FindCodeIn(layout, ElfPlacement::Loaded(load_bias), mapping_, address_, code)) return false;
    if (!MatchesMemory(file, code, memory_)) return false;
    return TryImage(keeper_.Keep(task_, path, origin), code, path);
  }

  bool TryHeadersInMemory() {
    // Adjacent anonymous mappings merge, so a header may be anywhere in one. But reading shared memory
    // allocates it.
    const bool is_private_memory = area_->IsAnonymous() && !area_->is_shared;
    if (is_private_memory && TryHeadersInsideArea()) return true;
    return TryHeadersAtAreaStarts();
  }

  bool TryHeadersInsideArea() {
    constexpr uint64_t kFarthestBytes = uint64_t{4} << 20;  // Each page costs a system call.
    uint64_t page = address_ / kSmallestPageBytes * kSmallestPageBytes;
    while (page > area_->mapping.start && address_ - page < kFarthestBytes) {
      if (TryHeaderNear(page)) return true;
      page -= kSmallestPageBytes;
    }
    return false;
  }

  bool TryHeadersAtAreaStarts() {
    for (size_t distance = 0; distance <= std::min(area_index(), kNeighbourhood); ++distance) {
      // Code that has taken the place of another file's is not that file's.
      const MemoryArea& area = areas_[area_index() - distance];
      const bool is_alike = area.IsAnonymous() ? area_->IsAnonymous() : area.mapping.path == mapping_.path;
      if (is_alike && area.IsOrdinaryMemory() && TryHeaderNear(area.mapping.start)) return true;
    }
    return false;
  }

  bool TryHeaderNear(uint64_t page) {
    // An allocator puts a few words of its own at the start of the page.
    constexpr uint64_t kSlackBytes = 128;
    const size_t distance = memory_.Read(page, kSlackBytes + SELFMAG).find(ELFMAG);
    if (distance == std::string::npos) return false;
    const auto elf = RebuiltElf::From(memory_, page + distance, mapping_, address_);
    if (!elf) return false;
    if (!elf->is_whole() && TryOpenFiles(*elf)) return true;

    MappedImage image = keeper_.KeepCopyOf(*elf);
    image.is_rebuilt = !elf->is_whole();
    return TryImage(image, elf->code(), NameFor(*elf));
  }

  // The file that it was unpacked or read from has the names that memory lacks.
  bool TryOpenFiles(const RebuiltElf& elf) {
    for (const std::string& link : DescriptorPaths(task_)) {
      FileOrigin origin;
      if (!FindOriginAt(link, origin) || origin.size() <= elf.code().file_offset) continue;
      const auto file = keeper_.Open(origin).file;
      if (!file || !elf.IsLoadedFrom(*file)) continue;

      const std::string path = WithoutDeletedMark(ReadLinkTarget(link));
      origin.paths.push_back(path);
      const std::string& name = area_->IsAnonymous() ? path : mapping_.path;
      if (TryImage(keeper_.Keep(task_, path, origin), elf.code(), name)) return true;
    }
    return false;
  }

  bool TryImage(const MappedImage& image, const Mapping& code, const std::string& name) {
    if (!image.bytes) return false;
    found_.mapping = code;
    found_.mapping.path = name;
    found_.image = image;
    found_.excerpts = ChooseExcerpts(*image.bytes, code, memory_);
    return true;
  }

  std::string NameFor(const RebuiltElf& elf) const {
    if (!area_->IsAnonymous()) return mapping_.path;
    return elf.soname().empty() ? "[ELF in memory]" : elf.soname();
  }

  size_t area_index() const { return static_cast<size_t>(area_ - areas_.data()); }

  FileKeeper& keeper_;
  const TaskId task_;
  Mapping mapping_;  // FindPresentArea() cuts it to what is still mapped.
  const uint64_t address_;
  FoundCode& found_;
  const FileSource memory_;
  std::vector<MemoryArea> areas_;
  const MemoryArea* area_ = nullptr;  // The one that holds the address now.
};

}  // namespace

bool SearchForCode(FileKeeper& keeper, uint64_t time_ns, TaskId task, const Mapping& mapping,
                   uint64_t address, FoundCode& found) {
  return CodeSearch(keeper, task, mapping, address, found).Run(time_ns);
}

}  // namespace xprof
