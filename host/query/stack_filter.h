// The filters under=F and under!=F, which look at every frame of a stack.
#pragma once

#include <vector>

#include "host/query/selection.h"

namespace xprof {

// For each of the profile's stacks, whether its samples are kept. Adds a warning for each filter whose
// function no stack has.
std::vector<bool> StacksThatPass(const Profile& profile, const Query& query,
                                 const std::vector<StackFilter>& filters, std::vector<NoteRecord>& findings);

}  // namespace xprof
