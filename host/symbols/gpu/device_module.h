// Names and lines for the samples of a GPU.
#pragma once

#include "host/result/image_symbols.h"
#include "host/symbols/resolve_request.h"

namespace xprof {

// For an image of the kind kDeviceModule.
void ResolveDeviceModule(const ResolveRequest& request, ImageSymbols& symbols);

}  // namespace xprof
