// The options whose values have a syntax of their own.
#pragma once

#include <string>

#include "host/cli/command.h"

namespace xprof {

using Setter = void(Command&, const std::string& value);
Setter SetTarget, SetTargetSystem, SetEnvironment, AddSearchDirectory, SetRanks, SetDuration, SetResumeAfter;
Setter SetDelimiter, SetGrouping, SetSourceObject, AddFilter, SetTimeFilter, AddColumns, SortAscending,
    SortDescending, SetShowAs, SetReportKnob, SetLoopMode;

fs::path ExistingDirectory(const std::string& value);

}  // namespace xprof
