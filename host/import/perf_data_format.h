// What the perf tool adds to the kernel's records in a perf.data file. The names follow
// tools/perf/Documentation/perf.data-file-format.txt and tools/perf/util/header.h of Linux.
#pragma once

#include <cstdint>

namespace xprof::perf_data {

// The types of the tool's own records.
enum UserRecordType : uint32_t {
  kUserTypeStart = 64,
  kHeaderAttr = 64,
  kHeaderTracingData = 66,
  kHeaderBuildId = 67,
  kFinishedRound = 68,  // The tool has drained each ring once.
  kAuxTrace = 71,
  kEventUpdate = 78,
  kHeaderFeature = 80,
  kCompressed = 81,
  kCompressed2 = 83,  // It is padded, and starts with the size of its data.
};

// The kinds of description that follow the data of a file, or come as records in a pipe.
enum Feature : uint64_t {
  kBuildId = 2,
  kHostname = 3,
  kOsRelease = 4,
  kArch = 6,
  kNrCpus = 7,
  kCpuDesc = 8,
  kCmdline = 11,
  kEventDesc = 12,
  kDirFormat = 24,
};

struct FileSection {
  uint64_t offset;
  uint64_t size;
};

// A pipe has only this, and its records follow at once.
struct PipeHeader {
  char magic[8];
  uint64_t size;  // Of the whole header, which tells the two forms apart.
};

// In a file this follows, and then a bitmap of the features that are present.
struct FileHeader {
  uint64_t attr_size;  // Of an entry in `attrs`: a perf_event_attr, and the FileSection of its ids.
  FileSection attrs;
  FileSection data;
  FileSection event_types;
};

// The body of kHeaderBuildId, and of each entry of the feature kBuildId. The file's path follows.
struct BuildIdEvent {
  int32_t pid;
  char data[20];
  uint8_t size;  // Only with kMiscBuildIdSize.
  uint8_t reserved[3];
};
constexpr uint16_t kMiscBuildIdSize = 1 << 15;

// The body of kEventUpdate. For kEventUpdateName, the name follows.
struct EventUpdate {
  uint64_t type;
  uint64_t id;
};
constexpr uint64_t kEventUpdateName = 2;

}  // namespace xprof::perf_data
