// The messages by which the host spares itself an upload that the target has kept from an earlier run.
#pragma once

#include <cstdint>
#include <string>

#include "target/format/fields.h"
#include "target/link/app_messages.h"

namespace xprof {

// Answered by a ReuseReply.
struct ReuseRequest {
  static constexpr uint32_t kType = 50;
  UploadRequest upload;  // What the host would send otherwise.
  std::string hash;      // The file's ContentHash.
  XPROF_FIELDS(upload, hash)
};

struct ReuseReply {
  static constexpr uint32_t kType = 51;
  bool is_in_place = false;  // As if it had been uploaded.
  XPROF_FIELDS(is_in_place)
};

}  // namespace xprof
