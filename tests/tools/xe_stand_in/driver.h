// The requests that the runtime makes of the kernel driver. Each returns zero or a descriptor, or minus an
// errno.
#pragma once

#include <drm/xe_drm.h>

#include <cstdint>

namespace xe_stand_in {

constexpr int kMostGpus = 4;

int AnswerRequest(int gpu, uint32_t request, void* argument);

// What the card is.
int AnswerQuery(drm_xe_device_query& query);

}  // namespace xe_stand_in
