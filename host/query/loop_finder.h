// Finds the loops that a profile's frames lie in, and names them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/model/profile.h"
#include "host/query/profile_code.h"

namespace xprof {

// It decodes only the functions that it is asked about. The profile must outlive it, and may gain frames.
class LoopFinder {
 public:
  explicit LoopFinder(const Profile& profile);

  // A loop of machine code before it is described, which costs far more than finding it.
  struct Header {
    const AnalyzedFunction* function = nullptr;
    uint32_t instruction = LoopForest::kNone;

    auto operator<=>(const Header&) const = default;
  };

  // Of the frame's innermost loop.
  std::optional<Header> HeaderOf(uint32_t frame);
  ProfileCode& code() { return code_; }
  // The innermost loop of the frame's own function, as an index into loops().
  uint32_t LoopOf(uint32_t frame);
  // Those that were met so far. Each comes after its parent.
  const std::vector<LoopInfo>& loops() const { return loops_; }

 private:
  uint32_t FindLoopOf(uint32_t frame_index);
  // Adds it and the loops around it, where they are new.
  uint32_t Intern(const AnalyzedFunction& function, uint32_t header, const FrameInfo& frame);
  LoopInfo Describe(const AnalyzedFunction& function, uint32_t header, uint32_t parent,
                    const FrameInfo& frame);
  // Moves a statement that lies in its loop's body to the line of that loop.
  void CorrectFromSource(std::vector<Site>& statement, uint32_t parent);
  std::vector<Site> SitesOfInstruction(const FunctionFlow& flow, uint32_t index,
                                       const FrameInfo& frame) const;

  const Profile& profile_;
  ProfileCode code_;
  std::vector<LoopInfo> loops_;
  std::map<Header, uint32_t> by_header_;
  std::vector<uint32_t> by_frame_;
  std::map<uint32_t, std::vector<std::string>> lines_of_file_;
};

}  // namespace xprof
