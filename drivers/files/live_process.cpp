#include "drivers/files/live_process.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <climits>
#include <cstdio>

#include "target/base/bytes.h"
#include "target/base/text.h"
#include "target/record/image_table.h"
#include "target/system/proc_files.h"

namespace xprof {

bool MemoryArea::IsAnonymous() const { return IsAnonymousPath(mapping.path); }

bool MemoryArea::IsOrdinaryMemory() const {
  const std::string& path = mapping.path;
  for (const char* prefix : {"/dev/zero", "/dev/shm/", "/dev/hugepages", "[heap]", "[anon"}) {
    if (StartsWith(path, prefix)) return true;
  }
  return path.empty() || (StartsWith(path, "/") && !StartsWith(path, "/dev/") && !StartsWith(path, "/sys/"));
}

std::vector<MemoryArea> ReadMemoryAreas(TaskId task) {
  std::vector<MemoryArea> areas;
  for (const std::string& line : Split(ReadSmallFile(ProcPath(static_cast<pid_t>(task.tid), "maps")), '\n')) {
    MemoryArea area;
    Mapping& mapping = area.mapping;
    char rights[5] = {};
    int path_start = 0;
    const int found =
        std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
                    &mapping.start, &mapping.end, rights, &mapping.file_offset, &mapping.inode, &path_start);
    if (found != 5) continue;
    mapping.path = WithoutDeletedMark(line.substr(static_cast<size_t>(path_start)));
    area.is_writable = rights[1] == 'w';
    area.is_shared = rights[3] == 's';
    areas.push_back(std::move(area));
  }
  return areas;
}

const MemoryArea* AreaAt(const std::vector<MemoryArea>& areas, uint64_t address) {
  const auto found = std::find_if(areas.begin(), areas.end(),
                                  [&](const MemoryArea& area) { return address < area.mapping.end; });
  return found != areas.end() && found->mapping.start <= address ? &*found : nullptr;
}

FileSource OpenMemory(TaskId task) {
  const std::string path = ProcPath(static_cast<pid_t>(task.tid), "mem");
  return {UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)), INT64_MAX};
}

std::vector<std::string> DescriptorPaths(TaskId task) {
  constexpr size_t kMostDescriptors = 4096;
  const std::string directory = ProcPath(static_cast<pid_t>(task.tid), "fd/");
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
  return {target, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

uint64_t EntryAddressOf(TaskId task) {
  const std::string vector = ReadSmallFile(ProcPath(static_cast<pid_t>(task.tid), "auxv"));
  for (ByteReader in(vector); !in.empty();) {
    const auto type = in.Fixed<uint64_t>();
    const auto value = in.Fixed<uint64_t>();
    if (type == AT_ENTRY) return value;
  }
  return 0;
}

}  // namespace xprof
