// The man page, made from the tables of options, analysis types, knobs and reports.
#pragma once

#include <string>

namespace xprof {

// -help has these two as well.
inline constexpr const char* kGrammar =
    "Options take one or two dashes, and = or a space. Each word of a name may be shortened\n"
    "(-report-out), -no- turns a switch off, and the value ? lists the choices.\n";
inline constexpr const char* kExitStatuses =
    "0 profile made; 1 usage error; 2 failed, incomplete or without samples;\n"
    "3 the app could not be started; 4 a regression was found.\n";

std::string ManPage();

}  // namespace xprof
