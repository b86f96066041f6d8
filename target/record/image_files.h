// How the recorder reaches the code that processes run: on the machine that runs them, or for a recording.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "target/base/byte_source.h"
#include "target/base/check.h"
#include "target/system/mapping.h"
#include "target/system/ranks.h"
#include "target/system/task_id.h"

namespace xprof {

// Why the bytes of a mapped file cannot be had. ExplainLoss() has the words for each.
enum class FileLoss : uint8_t { kNone, kGone, kNoPermission, kNoDescriptors, kNoRoom, kNotElf };

// A file that the app may delete, overwrite or unmount at any moment. Any thread may use it. Only reading may
// wait for a disk, since the recorder calls the other methods under its lock.
class LiveFile : public ByteSource {
 public:
  struct State {
    bool is_transient = false;        // The host cannot count on finding it at its path.
    uint64_t copied_bytes = 0;        // Zero unless the agent has a copy in memory.
    bool holds_deleted_file = false;  // The agent's descriptor keeps the file's space on the disk.
    bool crowds_disk = false;         // That space is much of what the disk has left.
    FileLoss loss = FileLoss::kNone;  // Why a read has failed.
  };

  virtual State state() const = 0;
  // While the host awaits the bytes, their copy gives way to no other.
  virtual void SetAwaited(bool is_awaited) = 0;
  // Empty when it has none. It is known even when the bytes are lost.
  virtual const std::string& build_id() const = 0;
};

// The bytes behind a mapping, or why there are none.
struct MappedImage {
  static MappedImage Lost(FileLoss loss) {
    MappedImage image;
    image.loss = loss;
    return image;
  }

  LiveFile::State LiveState() const { return live != nullptr ? live->state() : LiveFile::State(); }

  std::shared_ptr<const ByteSource> bytes;  // The same object for the same version of the same file.
  LiveFile* live = nullptr;                 // `bytes` again, if it is a LiveFile.
  FileLoss loss = FileLoss::kNone;
  bool is_rebuilt = false;  // It was put together from memory, which holds only the exported names.
};

// Some bytes of a binary, and the run-time address at which they are for as long as the binary is loaded.
struct CodeExcerpt {
  uint64_t address;
  std::string bytes;
};

// How a process's memory compares with some excerpts.
enum class MemoryMatch : uint8_t {
  kSame,        // All that can be read are the same.
  kChanged,     // One differs.
  kUnreadable,  // None can be read.
};

// The ELF file behind code whose mapping does not name it.
struct FoundCode {
  Mapping mapping;  // As if the file were mapped in the ordinary way.
  MappedImage image;
  std::vector<CodeExcerpt> excerpts;
  bool is_writable = false;  // If so, other code may take its place without a new mapping.
};

// In place of the time of a mapping: take the file as it is now.
constexpr uint64_t kAsOfNow = 0;

// The recorder calls it without its lock, and from all the threads that call the recorder.
class ImageFiles {
 public:
  virtual ~ImageFiles() = default;

  // Null when the bytes cannot be had. Gives the same object for the same version of the same file.
  virtual std::shared_ptr<const ByteSource> OpenMapped(TaskId task, const Mapping& mapping) = 0;
  virtual std::shared_ptr<const ByteSource> Vdso() = 0;
  // Changes whenever kernel addresses may mean something else.
  virtual std::string KernelIdentity() = 0;
  // Of a file that could not be opened, so that it can be found later.
  virtual std::string IdentityOfMissing(const std::string& /*path*/) { return {}; }

  // The rest is for processes that are running.

  // The vsyscall page as an ELF file, with its code at kVsyscallFileOffset. Null if there is no such page.
  virtual std::shared_ptr<const ByteSource> Vsyscalls() { return nullptr; }
  virtual Rank RankOf(uint32_t /*pid*/) { return {}; }
  // Takes the file only if it is the one that was mapped at `time_ns`.
  virtual MappedImage OpenAsOf(uint64_t /*time_ns*/, TaskId task, const Mapping& mapping) {
    return {OpenMapped(task, mapping)};
  }
  // Looks for the ELF file that the code at `address` came from. The mapping's start stands for any code in
  // the mapping.
  XPROF_MUST_USE virtual bool SearchCode(uint64_t /*time_ns*/, TaskId /*task*/, const Mapping& /*mapping*/,
                                         uint64_t /*address*/, FoundCode& /*found*/) {
    return false;
  }
  virtual MemoryMatch CompareWithMemory(TaskId /*task*/, const std::vector<CodeExcerpt>& /*excerpts*/) {
    return MemoryMatch::kUnreadable;
  }
  // The present on the clock of the samples, which may arrive well after they were taken.
  virtual uint64_t PresentNs() { return 0; }
  // Lets go of the descriptors of files that the app has deleted.
  virtual void ReleaseDeletedFiles() {}
};

}  // namespace xprof
