// Parses command lines for the tests of host/cli.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/base/error.h"
#include "host/cli/parser.h"
#include "target/base/text.h"

namespace xprof {

// The arguments are separated by single spaces.
inline Command ParseLine(const std::string& line) { return ParseCommand(Split(line, ' ')); }

// Returns "CAUSE | REMEDY" of the usage error that the line must give.
inline std::string RefusalOf(const std::string& line) {
  try {
    ParseLine(line);
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ExitStatus::kUsage) << line;
    return std::string(error.what()) + " | " + error.remedy();
  }
  ADD_FAILURE() << "'" << line << "' was accepted";
  return {};
}

}  // namespace xprof
