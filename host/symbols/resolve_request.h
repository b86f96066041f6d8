// What the resolver of each kind of image is given.
#pragma once

#include <cstdint>
#include <map>

#include "host/base/search_paths.h"
#include "host/symbols/store/image_store.h"
#include "target/format/records.h"

namespace xprof {

// Offsets as in CodeLocation. The value is true where a sample was taken, and false where stacks only pass
// through. Machine code and the text of inlined functions are stored only for the former.
using WantedOffsets = std::map<uint64_t, bool>;

struct ResolveRequest {
  const ImageRecord& image;
  const FoundImage& found;  // It has a file.
  const WantedOffsets& wanted;
  const SearchPaths& search;
};

}  // namespace xprof
