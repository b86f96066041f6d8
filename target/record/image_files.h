// How the recorder reaches the code that processes run: on the machine that runs them, or for a recording.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "target/base/byte_source.h"
#include "target/record/sample_sink.h"
#include "target/system/ranks.h"

namespace xprof {

// Why the bytes of a mapped file cannot be had.
enum class FileLoss : uint8_t { kNone, kGone, kNoPermission, kNoDescriptors, kNoRoom, kNotElf };

// A file that the app may delete, overwrite or unmount at any moment. Usable from several threads.
class LiveFile : public ByteSource {
 public:
  struct State {
    bool is_transient = false;  // The host cannot count on finding it at its path.
    uint64_t copied_bytes = 0;
    bool holds_deleted_file = false;  // Which keeps its space on the disk.
    bool crowds_disk = false;         // And the app may need that space.
    FileLoss loss = FileLoss::kNone;  // Why a read has failed.
  };

  virtual State state() const = 0;
  // While the host awaits the bytes, their copy gives way to no other.
  virtual void SetAwaited(bool is_awaited) = 0;
  // Empty when it has none. It is known even when the bytes are lost.
  virtual const std::string& build_id() const = 0;
};

struct MappedImage {
  std::shared_ptr<const ByteSource> bytes;  // The same object for the same version of the same file.
  LiveFile* live = nullptr;                 // `bytes` again, if it is one.
  FileLoss loss = FileLoss::kNone;
  bool is_rebuilt = false;  // From memory, which holds only the exported names.
};

// Bytes that are in a process's memory for as long as some code is.
struct Witness {
  uint64_t address;
  std::string bytes;
};

// Code whose mapping does not tell what it is.
struct FoundCode {
  Mapping mapping;  // As if the ELF file were mapped in the ordinary way.
  MappedImage image;
  std::vector<Witness> witnesses;
  bool is_writable = false;  // So other code may take its place without a new mapping.
};

enum class Testimony : uint8_t { kSame, kChanged, kUnreadable };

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
  virtual Rank RankOf(uint32_t /*pid*/) { return {}; }

  // The rest is for processes that are running.

  // The file as it was at `time_ns`; zero stands for now.
  virtual MappedImage OpenAsOf(uint64_t /*time_ns*/, TaskId task, const Mapping& mapping) {
    return {OpenMapped(task, mapping)};
  }
  // Looks for the ELF file that the code at `address` came from. The mapping's start stands for any code in
  // it.
  virtual bool SearchCode(uint64_t /*time_ns*/, TaskId /*task*/, const Mapping& /*mapping*/,
                          uint64_t /*address*/, FoundCode& /*found*/) {
    return false;
  }
  virtual Testimony Hear(TaskId /*task*/, const std::vector<Witness>& /*witnesses*/) {
    return Testimony::kUnreadable;
  }
  // On the clock of the samples, which may arrive well after they were taken.
  virtual uint64_t PresentNs() { return 0; }
  // Lets go of the files that the app has deleted.
  virtual void Tidy() {}
};

}  // namespace xprof
