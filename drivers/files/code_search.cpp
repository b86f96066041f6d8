#include "drivers/files/code_search.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "drivers/files/elf_placement.h"
#include "drivers/files/live_process.h"
#include "drivers/files/rebuilt_elf.h"
#include "target/record/image_table.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// How many mappings away the other parts of the same binary may be.
constexpr size_t kNeighbourhood = 8;

class CodeSearch {
 public:
  CodeSearch(FileKeeper& keeper, TaskId task, const Mapping& mapping, uint64_t address, FoundCode& found)
      : keeper_(keeper),
        task_(task),
        mapping_(mapping),
        address_(address),
        found_(found),
        memory_(OpenMemory(task)) {}

  bool Run(uint64_t time_ns) {
    const bool is_anonymous = IsAnonymousPath(mapping_.path);
    if (!is_anonymous && TryBundle(time_ns)) return true;
    areas_ = ReadMemoryAreas(task_);
    area_ = AreaAt(areas_, address_);
    if (area_ == nullptr || !area_->IsOrdinaryMemory()) return false;
    // The process has run on since, and may have mapped something else there.
    const bool has_same_file = area_->mapping.path == mapping_.path &&
                               (mapping_.inode == 0 || area_->mapping.inode == mapping_.inode);
    if (is_anonymous ? !area_->IsAnonymous() : !has_same_file) return false;
    mapping_.inode = area_->mapping.inode;
    mapping_.start = std::max(mapping_.start, area_->mapping.start);
    mapping_.end = std::min(mapping_.end, area_->mapping.end);
    found_.is_writable = area_->is_writable;
    return TryProgram() || TryNeighbours() || TryHeadersInMemory();
  }

 private:
  bool TryBundle(uint64_t time_ns) {
    FileOrigin origin;
    if (FindOrigin(time_ns, task_, mapping_, origin) != FileLoss::kNone) return false;
    const auto bundle = keeper_.Open(origin);
    EmbeddedElf elf;
    if (!bundle || !FindEmbeddedElf(*bundle, mapping_, address_, elf)) return false;
    char place[24] = {};
    if (elf.offset != 0) (void)std::snprintf(place, sizeof place, "@%#" PRIx64, elf.offset);
    return Accept(elf.code, mapping_.path + place,
                  keeper_.KeepPart(task_, mapping_.path, origin, elf.offset, elf.size));
  }

  // All of the program may have been moved to huge pages, so that no mapping names it any more.
  bool TryProgram() {
    const std::string link = ProcPath(static_cast<pid_t>(task_.tid), "exe");
    const std::string path = WithoutDeletedMark(ReadLinkTarget(link));
    FileOrigin origin;
    const auto file = FindOriginAt(link, origin) ? keeper_.Open(origin) : nullptr;
    if (!file) return false;
    origin.paths.push_back(path);
    const ElfLayout layout = ReadElfLayout(*file);
    return TryFile(*file, layout, {false, EntryAddressOf(task_) - layout.entry}, path, origin);
  }

  // A library whose code was moved still has its other segments mapped nearby.
  bool TryNeighbours() {
    const auto own = static_cast<size_t>(area_ - areas_.data());
    const size_t end = std::min(own + kNeighbourhood + 1, areas_.size());
    for (size_t index = own - std::min(own, kNeighbourhood); index < end; ++index) {
      const MemoryArea& area = areas_[index];
      const bool is_other_file = !area.IsAnonymous() && area.mapping.inode != mapping_.inode;
      if (is_other_file && area.IsOrdinaryMemory() && !area.is_shared && TryNeighbour(area.mapping))
        return true;
    }
    return false;
  }

  bool TryNeighbour(const Mapping& neighbour) {
    FileOrigin origin;
    if (FindOrigin(0, task_, neighbour, origin) != FileLoss::kNone) return false;
    const auto file = keeper_.Open(origin);
    if (!file) return false;
    const ElfLayout layout = ReadElfLayout(*file);
    const uint64_t end_offset = neighbour.file_offset + (neighbour.end - neighbour.start);
    return std::any_of(layout.segments.begin(), layout.segments.end(), [&](const Elf64_Phdr& segment) {
      const bool is_mapped_there = segment.p_type == PT_LOAD && segment.p_offset < end_offset &&
                                   neighbour.file_offset < segment.p_offset + segment.p_filesz;
      const uint64_t base = neighbour.start - neighbour.file_offset + segment.p_offset - segment.p_vaddr;
      return is_mapped_there && TryFile(*file, layout, {false, base}, neighbour.path, origin);
    });
  }

  bool TryFile(const ByteSource& file, const ElfLayout& layout, ElfPlacement placement,
               const std::string& path, const FileOrigin& origin) {
    Mapping code;
    return FindCodeIn(layout, placement, mapping_, address_, code) && MatchesMemory(file, code, memory_) &&
           Accept(code, path, keeper_.Keep(task_, path, origin));
  }

  bool TryHeadersInMemory() {
    constexpr uint64_t kPageBytes = 4096;
    constexpr uint64_t kFarthestBytes = uint64_t{4} << 20;
    // Adjacent anonymous mappings merge, so a header may be anywhere. But reading shared memory allocates it.
    if (area_->IsAnonymous() && !area_->is_shared) {
      for (uint64_t page = address_ / kPageBytes * kPageBytes;
           page > area_->mapping.start && address_ - page < kFarthestBytes; page -= kPageBytes) {
        if (TryHeaderNear(page)) return true;
      }
    }
    // Code that has taken the place of another file's is not that file's.
    const auto own = static_cast<size_t>(area_ - areas_.data());
    for (size_t distance = 0; distance <= std::min(own, kNeighbourhood); ++distance) {
      const MemoryArea& area = areas_[own - distance];
      const bool is_alike = area.IsAnonymous() ? area_->IsAnonymous() : area.mapping.path == mapping_.path;
      if (is_alike && area.IsOrdinaryMemory() && TryHeaderNear(area.mapping.start)) return true;
    }
    return false;
  }

  // An allocator puts a few words of its own at the start of the page.
  bool TryHeaderNear(uint64_t page) {
    constexpr uint64_t kSlackBytes = 128;
    const size_t distance = memory_.Read(page, kSlackBytes + SELFMAG).find(ELFMAG);
    if (distance == std::string::npos) return false;
    const auto elf = RebuiltElf::From(memory_, page + distance, mapping_, address_);
    if (!elf) return false;
    if (!elf->is_whole() && TryOpenFiles(*elf)) return true;
    MappedImage image = keeper_.KeepCopyOf(*elf);
    image.is_rebuilt = !elf->is_whole();
    return Accept(elf->code(), NameFor(*elf), std::move(image));
  }

  // The file that it was unpacked or read from has the names that memory lacks.
  bool TryOpenFiles(const RebuiltElf& elf) {
    for (const std::string& link : DescriptorPaths(task_)) {
      FileOrigin origin;
      const bool may_hold_it =
          FindOriginAt(link, origin) && static_cast<uint64_t>(origin.status.st_size) > elf.code().file_offset;
      const auto file = may_hold_it ? keeper_.Open(origin) : nullptr;
      if (!file || !elf.IsLoadedFrom(*file)) continue;
      const std::string path = WithoutDeletedMark(ReadLinkTarget(link));
      origin.paths.push_back(path);
      if (Accept(elf.code(), area_->IsAnonymous() ? path : mapping_.path, keeper_.Keep(task_, path, origin)))
        return true;
    }
    return false;
  }

  std::string NameFor(const RebuiltElf& elf) const {
    if (!area_->IsAnonymous()) return mapping_.path;
    return elf.soname().empty() ? "[ELF in memory]" : elf.soname();
  }

  bool Accept(const Mapping& code, const std::string& path, MappedImage image) {
    if (!image.bytes) return false;
    found_.mapping = code;
    found_.mapping.path = path;
    found_.witnesses = ChooseWitnesses(*image.bytes, code, memory_);
    found_.image = std::move(image);
    return true;
  }

  FileKeeper& keeper_;
  const TaskId task_;
  Mapping mapping_;
  const uint64_t address_;
  FoundCode& found_;
  const FileSource memory_;
  std::vector<MemoryArea> areas_;
  const MemoryArea* area_ = nullptr;  // Which holds the address now.
};

}  // namespace

bool SearchForCode(FileKeeper& keeper, uint64_t time_ns, TaskId task, const Mapping& mapping,
                   uint64_t address, FoundCode& found) {
  return CodeSearch(keeper, task, mapping, address, found).Run(time_ns);
}

}  // namespace xprof
