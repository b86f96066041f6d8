// The stages that turn what a driver has captured into frames.
#pragma once

#include <vector>

#include "target/format/records.h"
#include "target/record/stack_sample.h"
#include "target/unwind/code_map.h"

namespace xprof {

class ProcessSnapshot;

struct CallStack {
  std::vector<Frame> frames;  // Innermost first.
  StackEnd end = StackEnd::kComplete;
};

// The sources form a chain. The first makes the native frames, and each later one gets the stack so far, in
// which it may insert or replace frames, as for an interpreter.
//
// A source runs without the recorder's lock, on the thread that delivers the sample. So it may read files and
// the app's memory, and several threads may be inside it at once.
class StackSource {
 public:
  virtual ~StackSource() = default;
  // It must leave at least one frame. The images of new frames must come from `process`.
  virtual void AddFrames(const CapturedStack& captured, ProcessSnapshot& process, CallStack& stack) const = 0;
};

}  // namespace xprof
