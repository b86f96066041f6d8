#include "target/record/host_input.h"

namespace xprof {

void HostInput::Pause(uint64_t time_ns) {
  context_.state.Lock()->encoder.SetPaused(time_ns, /*is_paused=*/true);
}

void HostInput::Resume(uint64_t time_ns) {
  context_.state.Lock()->encoder.SetPaused(time_ns, /*is_paused=*/false);
}

uint64_t HostInput::PausedWeight(uint32_t metric) {
  return context_.state.Lock()->encoder.PausedWeight(metric);
}

std::shared_ptr<const ByteSource> HostInput::ImageBytes(uint32_t id) {
  const LockedState state = context_.state.Lock();
  const Image* image = state->model.images().Find(id);
  return image != nullptr ? image->source.bytes : nullptr;
}

void HostInput::OnImageSent(uint32_t id) { context_.state.Lock()->model.images().OnSent(id); }

void HostInput::OnImageDeclined(uint32_t id) { context_.state.Lock()->model.images().OnDeclined(id); }

}  // namespace xprof
