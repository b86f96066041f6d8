// The first source of every stack: the frames of the kernel and of the app's machine code.
#pragma once

#include "target/record/stack_source.h"

namespace xprof {

class NativeStackSource final : public StackSource {
 public:
  void AddFrames(const CapturedStack& captured, ProcessSnapshot& process, CallStack& stack) const override;
};

}  // namespace xprof
