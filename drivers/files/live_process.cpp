#include "drivers/files/live_process.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <memory>
#include <utility>

#include "target/arch/arch.h"
#include "target/base/bytes.h"
#include "target/base/text.h"
#include "target/elf/elf_format.h"
#include "target/record/mapping_paths.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

std::string PathInProc(TaskId task, const char* name) { return ProcPath(static_cast<pid_t>(task.tid), name); }

// Such as "7f00-7f10 r-xp 00001000 08:01 1234   /lib/libc.so".
bool ParseMemoryArea(const std::string& line, MemoryArea& area) {
  constexpr int kFieldCount = 5;
  Mapping& mapping = area.mapping;
  char rights[sizeof "rwxp"] = {};
  int path_start = 0;
  const int field_count =
      std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping.start,
                  &mapping.end, rights, &mapping.file_offset, &mapping.inode, &path_start);
  if (field_count != kFieldCount) return false;

  mapping.path = WithoutDeletedMark(line.substr(static_cast<size_t>(path_start)));
  area.is_writable = rights[1] == 'w';
  area.is_shared = rights[3] == 's';
  return true;
}

}  // namespace

bool MemoryArea::IsAnonymous() const { return IsAnonymousPath(mapping.path); }

bool MemoryArea::IsOrdinaryMemory() const {
  const std::string& path = mapping.path;
  if (path.empty()) return true;
  for (const char* prefix : {"/dev/zero", "/dev/shm/", "/dev/hugepages", "[heap]", "[anon"}) {
    if (StartsWith(path, prefix)) return true;
  }
  const bool is_device = StartsWith(path, "/dev/") || StartsWith(path, "/sys/");
  return StartsWith(path, "/") && !is_device;
}

std::vector<MemoryArea> ParseMemoryAreas(const std::string& maps) {
  std::vector<MemoryArea> areas;
  for (const std::string& line : Split(maps, '\n')) {
    MemoryArea area;
    if (ParseMemoryArea(line, area)) areas.push_back(std::move(area));
  }
  return areas;
}

std::vector<MemoryArea> ReadMemoryAreas(TaskId task) {
  return ParseMemoryAreas(ReadSmallFile(PathInProc(task, "maps")));
}

const MemoryArea* AreaAt(const std::vector<MemoryArea>& areas, uint64_t address) {
  for (const MemoryArea& area : areas) {
    if (area.mapping.start <= address && address < area.mapping.end) return &area;
  }
  return nullptr;
}

FileSource OpenMemory(TaskId task) {
  UniqueFd memory(open(PathInProc(task, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  return {std::move(memory), /*size=*/INT64_MAX};
}

std::vector<std::string> DescriptorPaths(TaskId task) {
  // A server may have a million, and each costs the caller a system call or two.
  constexpr size_t kMostDescriptors = 4096;

  const std::string directory = PathInProc(task, "fd/");
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  std::vector<std::string> paths;
  while (listing && paths.size() < kMostDescriptors) {
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    if (entry->d_name[0] != '.') paths.push_back(directory + entry->d_name);
  }
  return paths;
}

std::string ReadLinkTarget(const std::string& path) {
  char target[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), target, sizeof target);
  return size > 0 ? std::string(target, static_cast<size_t>(size)) : std::string();
}

uint64_t EntryAddressOf(TaskId task) {
  const ElfFormat format(NativeArch().elf_class);
  const std::string auxiliary_vector = ReadSmallFile(PathInProc(task, "auxv"));
  ByteReader in(auxiliary_vector);
  while (!in.empty()) {
    const uint64_t type = format.ReadWord(in);
    const uint64_t value = format.ReadWord(in);
    if (type == AT_ENTRY) return value;
  }
  return 0;
}

}  // namespace xprof
