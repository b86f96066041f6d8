// What the owner of a running process may see of it: its mappings, its memory and its open files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/base/byte_source.h"
#include "target/system/mapping.h"
#include "target/system/task_id.h"

namespace xprof {

// A mapping with any rights.
struct MemoryArea {
  bool IsAnonymous() const;
  // False for the kernel's own pages and for a device's memory, which it may have effects to read.
  bool IsOrdinaryMemory() const;

  Mapping mapping;  // Its path has no mark of deletion.
  bool is_writable = false;
  bool is_shared = false;
};

// Takes the text of /proc/PID/maps, and keeps its order, which is by address.
std::vector<MemoryArea> ParseMemoryAreas(const std::string& maps);
// Empty when the process is gone.
std::vector<MemoryArea> ReadMemoryAreas(TaskId task);
// Null when the address is not mapped.
const MemoryArea* AreaAt(const std::vector<MemoryArea>& areas, uint64_t address);

// Its offsets are run-time addresses. Every read fails when the process is gone or closed to us.
FileSource OpenMemory(TaskId task);

// The paths under /proc of its first few thousand descriptors.
std::vector<std::string> DescriptorPaths(TaskId task);
// Empty when it is no link.
std::string ReadLinkTarget(const std::string& path);
// The run-time address at which the program starts; zero when that is unknown.
uint64_t EntryAddressOf(TaskId task);

}  // namespace xprof
