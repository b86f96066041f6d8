// Finds the option that the user means by a name, which may be shortened word by word.
#pragma once

#include <string>

#include "host/cli/options.h"

namespace xprof {

// One of the full names of an option. A switch has two: NAME and no-NAME.
struct OptionName {
  std::string name;
  const Option* option = nullptr;
  bool is_negated = false;
};

// `typed` has no leading dashes. Throws a usage error unless it means exactly one option.
OptionName FindOption(const std::string& typed);

}  // namespace xprof
