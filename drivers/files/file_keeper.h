// Keeps the bytes of mapped binaries within reach, with bounded descriptors and memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "drivers/files/keeping_policy.h"
#include "drivers/files/kept_file.h"
#include "drivers/files/spool.h"

namespace xprof {

struct KeeperLimits {
  static KeeperLimits For(uint64_t descriptor_limit, uint64_t memory_bytes, uint64_t cores);
  static KeeperLimits OfThisMachine();

  size_t descriptors = 0;
  uint64_t copied_bytes = 0;
};

// A file lives as long as a caller holds what the keeper has returned, which must not outlive the keeper.
// When a limit is reached, the oldest copy or descriptor gives way.
//
// Any thread may use it. The lock guards only the lists, and is never held over a read. So two threads may
// read the same new file at once, and then both get the object of the one that finished first.
class FileKeeper {
 public:
  explicit FileKeeper(const KeeperLimits& limits) : limits_(limits), spool_(limits.copied_bytes) {}

  // Refuses a file that is not ELF, and a mapping of what was appended to one.
  MappedImage KeepMapped(TaskId task, const Mapping& mapping, const FileOrigin& origin);
  // `path` is what the process calls the file.
  MappedImage Keep(TaskId task, const std::string& path, const FileOrigin& origin) {
    return KeepPart(task, path, origin, /*offset=*/0, origin.size());
  }
  // For an ELF file inside a larger file.
  MappedImage KeepPart(TaskId task, const std::string& path, const FileOrigin& origin, uint64_t offset,
                       uint64_t size);
  // For bytes that no file has. They share a copy with earlier ones of the same identity and size.
  MappedImage KeepCopyOf(const ByteSource& bytes);

  // Gives up held files if descriptors have run out.
  OpenedFile Open(const FileOrigin& origin);
  // Replaces the descriptors of deleted files by copies.
  void ReleaseDeletedFiles();

 private:
  using Lock = std::lock_guard<std::mutex>;
  using PartKey = std::pair<FileVersion, uint64_t>;  // With the offset.

  struct HeldFile {
    std::weak_ptr<KeptFile> file;
    bool is_installed;
  };

  // These give the earlier file with that key, unless it is of no use any more. Otherwise they enter and give
  // `kept`, which may be null.
  std::shared_ptr<KeptFile> FindOrEnterPart(const PartKey& key, const std::shared_ptr<KeptFile>& kept);
  std::shared_ptr<KeptFile> FindOrEnterFileless(const std::string& key,
                                                const std::shared_ptr<KeptFile>& kept);
  // The caller holds the lock.
  void ForgetExpired();

  bool Copy(const std::shared_ptr<KeptFile>& kept, const ByteSource& bytes);
  void MakeRoomFor(uint64_t bytes);
  // Null if the host awaits all the copies.
  std::shared_ptr<KeptFile> TakeOldestCopy();

  void Hold(const std::shared_ptr<KeptFile>& kept, std::shared_ptr<FileSource> file, bool is_installed);
  // False if no file is held.
  bool CloseOldest();

  const KeeperLimits limits_;
  const Surroundings surroundings_;
  Spool spool_;

  std::mutex mutex_;
  std::map<PartKey, std::weak_ptr<KeptFile>> parts_;
  std::map<std::string, std::weak_ptr<KeptFile>> fileless_;
  size_t entered_since_forgetting_ = 0;
  // In both, the oldest comes first.
  std::list<HeldFile> held_;
  std::list<std::weak_ptr<KeptFile>> copied_;
};

}  // namespace xprof
