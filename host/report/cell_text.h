// How a cell is spelled, for people and for programs.
#pragma once

#include <string>

#include "host/query/cell.h"

namespace xprof {

// For people: numbers are rounded and have their unit, and text is safe for a terminal.
std::string TextOf(const Cell& cell);

// For programs: a cell that is a number, with no unit. A time is in seconds.
std::string PlainNumberOf(const Cell& cell);

double InSeconds(uint64_t ns);

}  // namespace xprof
