// Completes the labels of kernels with what only the host can tell.
#pragma once

#include "host/model/profile.h"

namespace xprof {

// Demangles the names of kernels, and keeps each mangled one under label::kKernelSymbol.
//
// A GPU's samples do not know their launch. Where all launches of their kernel on that device have the same
// work sizes, the samples get those, and so share the kernel's row. Otherwise their sizes are "various".
void CompleteKernelLabels(Profile& profile);

}  // namespace xprof
