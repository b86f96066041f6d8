// What the owner of a running process may see of it: its mappings, its memory and its open files.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "target/base/byte_source.h"
#include "target/record/sample_sink.h"

namespace xprof {

struct MemoryArea {
  Mapping mapping;  // Its path has no mark of deletion.
  bool is_writable = false;
  bool is_shared = false;

  bool IsAnonymous() const;
  // Reading a device's memory may have effects.
  bool IsOrdinaryMemory() const;
};

// In address order, whatever their rights. Empty when the process is gone.
std::vector<MemoryArea> ReadMemoryAreas(TaskId task);
// Null when the address is not mapped.
const MemoryArea* AreaAt(const std::vector<MemoryArea>& areas, uint64_t address);

// Offsets are addresses. Every read fails when the process is gone or closed to us.
FileSource OpenMemory(TaskId task);

// The paths under /proc of its first few thousand descriptors.
std::vector<std::string> DescriptorPaths(TaskId task);
// Empty when it is no link.
std::string ReadLinkTarget(const std::string& path);
// Where the kernel started the program; zero when that is unknown.
uint64_t EntryAddressOf(TaskId task);

}  // namespace xprof
