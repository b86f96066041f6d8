// The recorder's reading of binaries, all of which happens without its lock.
//
// Each thing is read once, by the first thread that needs it. Others wait only if they need the same image.
// The caller must keep that image from being retired meanwhile, through a ProcessSnapshot or `keeps_record`.
#pragma once

#include <cstdint>
#include <vector>

#include "target/record/recorder_context.h"

namespace xprof {

// Call it without the lock, and as soon as the mapping is known, since the file may be replaced or deleted.
MappedImage OpenMapping(const RecorderContext& context, uint64_t time_ns, TaskId task,
                        const Mapping& mapping);
std::vector<MappedImage> OpenMappings(const RecorderContext& context, uint64_t time_ns, TaskId task,
                                      const std::vector<Mapping>& mappings);

// Gives the image its unwind data, if it has bytes, or finds that they are lost. It may give up the lock.
void LoadUnwindData(RecorderContext& context, LockedState& state, Image& image);

// Returns the stack's id in the epoch that holds when it returns. It gives up the lock if one of the images
// is new to the stream and has to be identified, which may mean hashing the file.
uint32_t InternStack(RecorderContext& context, LockedState& state, const std::vector<Frame>& frames,
                     StackEnd end);

}  // namespace xprof
