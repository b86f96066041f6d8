// The recorder's side of what the host asks for during a run: pauses, and the binaries.
#pragma once

#include <cstdint>
#include <memory>

#include "target/record/image_pulls.h"
#include "target/record/pause_sink.h"
#include "target/record/recorder_context.h"

namespace xprof {

class HostInput final : public PauseSink, public ImagePulls {
 public:
  explicit HostInput(RecorderContext& context) : context_(context) {}

  void Pause(uint64_t time_ns) override;
  void Resume(uint64_t time_ns) override;
  uint64_t PausedWeight(uint32_t metric) override;

  std::shared_ptr<const ByteSource> ImageBytes(uint32_t id) override;
  void OnImageSent(uint32_t id) override;
  void OnImageDeclined(uint32_t id) override;

 private:
  RecorderContext& context_;
};

}  // namespace xprof
