// Moves imprecise samples to the instructions that held them up. host/code/skid.h says which those are.
#pragma once

#include <cstdint>

#include "host/model/profile.h"

namespace xprof {

enum class SkidCorrection : uint8_t {
  kOff,
  // Only the samples move that thereby enter or leave an inlined function. That decodes nothing, and is all
  // that a report of functions can show.
  kOfFunctions,
  kOfInstructions,
};

void CorrectSkid(Profile& profile, SkidCorrection correction);

// A result of an earlier release cannot move samples between inlined functions. If only the other of two did,
// they would differ where the program does not. So this makes the other forget how.
void MatchSkidKnowledge(Profile& first, Profile& second);

}  // namespace xprof
