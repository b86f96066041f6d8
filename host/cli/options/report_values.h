// The options of reports whose values have a syntax of their own. Each throws a usage error for a wrong
// value.
#pragma once

#include <string>

#include "host/cli/command.h"

namespace xprof {

void SetDelimiter(Command& command, const std::string& value);
void AddGrouping(Command& command, const std::string& value);
void SetSourceObject(Command& command, const std::string& value);
void AddFilter(Command& command, const std::string& value);
void SetTimeFilter(Command& command, const std::string& value);
void AddColumns(Command& command, const std::string& value);
void AddAscendingSortKeys(Command& command, const std::string& value);
void AddDescendingSortKeys(Command& command, const std::string& value);

}  // namespace xprof
