// Sends a file over the link.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "target/base/byte_source.h"
#include "target/link/link.h"

namespace xprof {

// Sends the bytes on the file channel, then an empty frame. A failed read ends it early, so the receiver must
// check what it got.
inline void SendFile(Link& link, const ByteSource& file,
                     const std::function<void(uint64_t)>& on_progress = {}) {
  for (uint64_t offset = 0; offset < file.size(); offset += Link::kBulkFrameBytes) {
    const uint64_t part_bytes = std::min(uint64_t{Link::kBulkFrameBytes}, file.size() - offset);
    std::string part = file.Read(offset, part_bytes);
    if (part.empty()) break;
    const bool is_link_up = link.SendPaced(Channel::kFiles, std::move(part));
    if (!is_link_up) break;
    if (on_progress) on_progress(offset);
  }
  link.Send(Channel::kFiles, "");
}

}  // namespace xprof
