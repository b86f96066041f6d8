// Keeps the bytes of mapped binaries within reach, with bounded descriptors and memory. For one thread at a
// time; what it returns may be read from any, and must not outlive it.
#pragma once

#include <list>
#include <map>

#include "drivers/files/keeping_policy.h"
#include "drivers/files/kept_file.h"
#include "drivers/files/spool.h"

namespace xprof {

struct KeeperLimits {
  size_t descriptors = 0;
  uint64_t copied_bytes = 0;

  static KeeperLimits OfThisMachine();
};

class FileKeeper {
 public:
  explicit FileKeeper(const KeeperLimits& limits) : limits_(limits), spool_(limits.copied_bytes) {}

  // Refuses a file that is not ELF, and a mapping of what was appended to one.
  MappedImage KeepMapped(TaskId task, const Mapping& mapping, const FileOrigin& origin);
  // `path` is what the process calls the file.
  MappedImage Keep(TaskId task, const std::string& path, const FileOrigin& origin) {
    return KeepPart(task, path, origin, 0, static_cast<uint64_t>(origin.status.st_size));
  }
  MappedImage KeepPart(TaskId task, const std::string& path, const FileOrigin& origin, uint64_t offset,
                       uint64_t size);
  // For bytes that no file has. They share a copy with earlier ones of the same identity and size.
  MappedImage KeepCopyOf(const ByteSource& bytes);
  // Gives up held files if descriptors have run out. Null, with errno set, on failure.
  std::shared_ptr<FileSource> Open(const FileOrigin& origin);

  // Replaces the descriptors of deleted files by copies.
  void Tidy();

 private:
  struct HeldFile {
    std::weak_ptr<KeptFile> file;
    bool is_installed;
  };

  bool Copy(const std::shared_ptr<KeptFile>& kept, const ByteSource& bytes);
  void MakeRoomFor(uint64_t bytes);
  void CloseOldest();
  void ForgetExpired();

  const KeeperLimits limits_;
  const Surroundings surroundings_;
  Spool spool_;
  std::map<std::pair<FileVersion, uint64_t>, std::weak_ptr<KeptFile>> files_;  // By version and offset.
  std::map<std::string, std::weak_ptr<KeptFile>> fileless_;
  // The oldest comes first.
  std::list<HeldFile> held_;
  std::list<std::weak_ptr<KeptFile>> copied_;
  size_t kept_since_forgetting_ = 0;
};

}  // namespace xprof
