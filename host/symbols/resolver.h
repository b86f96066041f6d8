// The entry to this library: gives names, lines and code to the addresses at which an image was sampled.
// Different images may be resolved on different threads at once.
#pragma once

#include "host/result/image_symbols.h"
#include "host/symbols/jit/generated_function.h"
#include "host/symbols/resolve_request.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

// A file that is missing or unreadable is no error: the symbols' `problem` then says so.
ImageSymbols ResolveImage(const ImageRecord& image, const WantedOffsets& wanted, const ImageStore& store);

}  // namespace xprof
