// The script that completes xprof's command lines in bash, made from the table of options.
#pragma once

#include <string>

namespace xprof {

std::string BashCompletion();

}  // namespace xprof
