// Which images and unwind data give way, so that memory stays bounded however many binaries a job runs.
#pragma once

#include <cstdint>
#include <vector>

#include "target/record/image.h"
#include "target/record/recorder_limits.h"

namespace xprof {

// What has not been used for this many sweeps counts as unused.
constexpr uint64_t kRecentSweeps = 20;

// For images that no process maps. Drops the unwind data that exceeds the limits. Takes the images that are
// to go altogether out of `idle`, and returns them. Those mapped longest ago go first.
std::vector<Image*> EvictIdleImages(std::vector<Image*>& idle, const IdleImageLimits& limits,
                                    Released& released);

// For mapped images. The kernel does not tell of unmapping, so a process that loads one plugin after another
// seems to map them all. This keeps `most_bytes` of their unused unwind data. What stacks still run through
// stays, however large.
void EvictUnusedUnwindData(const std::vector<Image*>& mapped, uint64_t sweep, uint64_t most_bytes,
                           Released& released);

}  // namespace xprof
