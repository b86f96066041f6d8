// Values as users type them, whatever the locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xprof {

// Each throws a usage error for a bad value. `what` names the option or variable in that message.
bool ParseBool(const std::string& text);
double ParseReal(const std::string& text, std::string_view what, double least, double most);
uint64_t ParseCount(const std::string& text, std::string_view what, uint64_t least = 0);

// Of ASCII letters only.
std::string Lower(std::string_view text);

}  // namespace xprof
