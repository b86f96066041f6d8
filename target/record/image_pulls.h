// How the agent serves the host's requests for the binaries that the stream names.
#pragma once

#include <cstdint>
#include <memory>

#include "target/base/byte_source.h"

namespace xprof {

// The image whose frames are addresses in the kernel. The host pulls its symbols in place of its bytes.
constexpr uint32_t kKernelImage = 1;

// The recorder keeps each binary that has been sampled until the host has answered for it, by pulling it or
// by declining it. Any thread may call this, with any id.
class ImagePulls {
 public:
  virtual ~ImagePulls() = default;

  // Null for the kernel, and for an image that could not be opened or has been let go.
  virtual std::shared_ptr<const ByteSource> ImageBytes(uint32_t id) = 0;
  // The host has been sent what could be read of it.
  virtual void OnImageSent(uint32_t id) = 0;
  // The host does not need it.
  virtual void OnImageDeclined(uint32_t id) = 0;
};

}  // namespace xprof
