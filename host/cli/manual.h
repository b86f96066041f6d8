// The man page and the shell completion, both made from the tables.
#pragma once

#include <string>

namespace xprof {

inline constexpr const char* kGrammar =
    "Options take one or two dashes, and = or a space. Each word of a name may be shortened\n"
    "(-report-out), -no- turns a switch off, and the value ? lists the choices.\n";
inline constexpr const char* kExitStatuses =
    "0 profile made; 1 usage error; 2 failed, incomplete or without samples;\n3 the app could not be "
    "started; 4 a regression was found.\n";

std::string ManPage();
std::string BashCompletion();

}  // namespace xprof
