#include "host/symbols/dwarf/producer.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(Producer, TheLastLevelHoldsAndNoneMeansZero) {
  EXPECT_TRUE(FlagsTurnOffOptimization("GNU C17 12.2.0 -mtune=generic -g -fasynchronous-unwind-tables"));
  EXPECT_TRUE(FlagsTurnOffOptimization("GNU Fortran2008 12.2.0 -g -O3 -O0"));
  EXPECT_TRUE(FlagsTurnOffOptimization("clang version 14.0.6 clang -g -grecord-command-line a.c"));
  EXPECT_FALSE(FlagsTurnOffOptimization("GNU C++17 12.2.0 -g -O0 -Ofast"));
}

TEST(Producer, WithoutFlagsOrOfAnotherCompilerSaysNothing) {
  for (const char* producer : {"GNU C17 12.2.0", "GNU AS 2.40", "Debian clang version 14.0.6",
                               "Intel(R) C++ Compiler 17.0 -g -mmic", "Go cmd/compile go1.19; regabi"}) {
    EXPECT_FALSE(FlagsTurnOffOptimization(producer)) << producer;
  }
}

}  // namespace
}  // namespace xprof
