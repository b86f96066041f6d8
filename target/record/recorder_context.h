// What the parts of the recorder share, and the one lock that guards it.
//
// The lock is held only for work in memory. Nothing that opens or reads a file, reads a process, or unwinds
// runs under it, so a slow disk or a deep stack holds up only the thread that has met it.
#pragma once

#include <memory>
#include <vector>

#include "target/format/records.h"
#include "target/link/messages.h"
#include "target/link/unwind_table.h"
#include "target/record/guarded.h"
#include "target/record/image_files.h"
#include "target/record/process_model.h"
#include "target/record/recorder_limits.h"
#include "target/record/sample_gate.h"
#include "target/record/stream_encoder.h"
#include "target/record/unwind_workspace.h"
#include "target/unwind/unwinder.h"

namespace xprof {

// The model and the encoder write to the same stream, and a sample needs its thread, its images and its stack
// in the same epoch. That is why they have one lock.
struct RecorderState {
  RecorderState(ChunkOutput& output, const RecorderLimits& limits)
      : encoder(output, limits, [this](uint32_t image) { return model.images().Declare(image); }),
        model(encoder.writer(), limits.idle_images),
        workspaces(model.images()),
        gate(model.tasks()) {}

  StreamEncoder encoder;
  ProcessModel model;
  WorkspacePool workspaces;
  SampleGate gate;
};

// A function that takes one is called with the lock held. If it gives the lock up for a while, it says so.
using LockedState = Guarded<RecorderState>::Access;

struct RecorderContext {
  RecorderContext(const UnwindTarget& unwind_target, ImageFiles& image_files, ChunkOutput& output,
                  const RecorderLimits& limits)
      : target(unwind_target), files(image_files), state(output, limits) {}

  const UnwindTarget target;
  ImageFiles& files;
  MetricIds metric_ids;
  // What the host has found for binaries that lack their own. It is set before the first sample.
  std::vector<UnwindTable> unwind_tables;
  Guarded<RecorderState> state;
};

// Lets go of the files, images and caches that are no longer needed. Call it without the lock.
void SweepImages(RecorderContext& context);

}  // namespace xprof
