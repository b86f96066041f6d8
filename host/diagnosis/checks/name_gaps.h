// Why the code of an image has no names, and what would give it some.
#pragma once

#include <optional>
#include <string>

#include "host/model/code_info.h"

namespace xprof {

struct NameGap {
  std::string cause;
  std::string remedy;  // A sentence. Empty when nothing helps.

  auto operator<=>(const NameGap&) const = default;
};

// Nothing when there is nothing to say. An imported recording has other remedies than a run of xprof's own.
std::optional<NameGap> WhyUnnamed(const ImageInfo& image, bool is_imported);

}  // namespace xprof
