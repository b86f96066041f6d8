// The bounds on the recorder's memory. Only tests change them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace xprof {

// For the images that no process maps, and that may run again.
struct IdleImageLimits {
  size_t count = 1024;
  // The copies and the unwind data of files that may vanish.
  uint64_t transient_bytes = uint64_t{8} << 20;
  // The unwind data of the other files, which can be read again.
  uint64_t lasting_bytes = uint64_t{24} << 20;
};

struct RecorderLimits {
  // An epoch ends at this many frames and stacks, which bounds the tables that intern them, or at this many
  // bytes, which bounds how far a damaged chunk reaches.
  size_t epoch_entries = 340000;
  uint64_t epoch_bytes = uint64_t{4} << 20;
  // When the link is this far behind, stacks are cut, and then samples dropped.
  size_t cut_backlog_bytes = size_t{8} << 20;
  size_t drop_backlog_bytes = size_t{16} << 20;
  IdleImageLimits idle_images;
};

}  // namespace xprof
