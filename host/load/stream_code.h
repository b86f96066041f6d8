// Loads the images, frames and stacks of one stream.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "host/load/id_table.h"
#include "host/model/profile_builder.h"

namespace xprof {

// Any definition may have been in a damaged chunk. What refers to one that is missing is marked, never
// guessed.
class StreamCode {
 public:
  explicit StreamCode(ProfileBuilder& builder) : builder_(builder) {}

  void StartEpoch();
  void Take(const ImageRecord& record);
  void Take(const FrameRecord& record);
  void Take(const StacksRecord& record);

  // The profile's stack for a stack id of this epoch.
  uint32_t StackOf(uint32_t id) const { return id < kFirstStack ? id : stacks_.Get(id, kUnknownStack); }
  // Whether that stack of the profile has lost its outer frames, and hangs under kUnknownStack.
  bool IsDamaged(uint32_t stack) const { return is_damaged_[stack]; }
  // Whether any frame so far is in generated code, whose name depends on the time of each sample.
  bool has_anonymous_frames() const { return has_anonymous_frames_; }

 private:
  ProfileBuilder& builder_;
  std::unordered_map<uint32_t, uint32_t> images_;
  IdTable frames_;
  IdTable stacks_;
  std::vector<bool> is_damaged_ = {/*kRootStack=*/false, /*kSkippedStack=*/false, /*kUnknownStack=*/true};
  bool has_anonymous_frames_ = false;
};

}  // namespace xprof
