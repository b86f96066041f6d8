// The option table, which also drives -help.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "host/cli/command.h"

namespace xprof {

struct Option {
  std::string_view name;
  std::string_view short_name;
  std::string_view value;  // What the help calls it. Empty for a switch, which is given "true" or "false".
  unsigned actions;
  std::string_view help;
  void (*apply)(Command&, const std::string& value);
  bool is_action = false;
  // One of VTune's that has no `apply` here is ignored, or refused if that would mislead. Its help is the
  // reason.
  bool is_misleading = false;
};

std::span<const Option> Options();

}  // namespace xprof
