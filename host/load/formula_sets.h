// Ties each stream to the formulas of its own CPU. A formula's constants and events differ between CPUs, so
// one target's formula must never be applied to the counts of another.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Where the targets' formulas differ, fills in Profile::formula_sets and each StreamInfo::formula_set.
void BindFormulas(Profile& profile);

}  // namespace xprof
