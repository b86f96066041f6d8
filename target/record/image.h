// An image is a body of code that frames can refer to: a binary, the kernel, or generated code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "target/format/records.h"
#include "target/record/image_files.h"
#include "target/record/stream_writer.h"
#include "target/unwind/unwind_module.h"

namespace xprof {

// What was let go of under the recorder's lock. Its holder destroys it after unlocking, because closing a
// deleted file can take long.
using Released = std::vector<std::shared_ptr<const void>>;

// Images are the same when their names and their bytes are.
using ImageKey = std::pair<std::string, const ByteSource*>;

// It is part of the ImageTable, and is touched only under the recorder's lock.
struct Image {
  bool IsUnreadable() const { return source.loss != FileLoss::kNone; }
  bool IsAwaitedByHost() const { return unanswered_offers > 0; }
  uint64_t UnwindBytes() const { return unwind_data ? unwind_data->MemoryBytes() + cache_bytes : 0; }

  void DropUnwindData(Released& released) {
    if (unwind_data) released.push_back(std::move(unwind_data));
    unwind_data = nullptr;
    cache_bytes = 0;
  }

  ImageKey key;
  ImageRecord record;
  uint32_t written_epoch = kNoEpoch;
  MappedImage source;
  uint64_t inode = 0;

  // These two take reading the file, which image_reading.h does when they are first needed.
  bool has_identity = false;  // Whether `record.identity` is final. It may be empty even so.
  std::shared_ptr<const UnwindData> unwind_data;
  bool is_being_read = false;  // A thread is getting one of the two.
  // Of the rules that all workspaces have cached from `unwind_data`, as they last reported them.
  size_t cache_bytes = 0;

  // An offer is a record that the host answers: an image's first, and the one that makes it transient.
  uint32_t unanswered_offers = 0;
  uint64_t samples_at_risk = 0;  // They lack names or callers if the image proves unreadable.

  // A tracer or the call counter holds a frame of it, so its record must last for the whole run.
  bool keeps_record = false;
  // The numbers of the last sweeps at which a process mapped it, and before which a stack ran through it.
  uint64_t mapped_sweep = 0;
  uint64_t used_sweep = 0;
};

}  // namespace xprof
