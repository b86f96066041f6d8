#include "target/record/recorder_context.h"

namespace xprof {

void SweepImages(RecorderContext& context) {
  context.files.ReleaseDeletedFiles();

  // These come before the lock, so that they are destroyed after it is given up.
  Released caches;
  Released images;
  const LockedState state = context.state.Lock();
  state->workspaces.SynchronizeIdle(caches);
  state->workspaces.DropUnused(caches);
  images = state->model.SweepImages(state->workspaces.HeldCode());
  state->workspaces.SynchronizeIdle(caches);
}

}  // namespace xprof
