// Questions on the controlling terminal, which leave the app's stdin alone.
#pragma once

#include <optional>
#include <string>

namespace xprof {

bool HasTerminal();

// Nothing when there is no terminal. Throws if the user presses Ctrl-C.
std::optional<std::string> Prompt(const std::string& question, bool echo);

}  // namespace xprof
