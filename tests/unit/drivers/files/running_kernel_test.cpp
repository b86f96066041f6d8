#include "drivers/files/running_kernel.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(RunningKernel, OnlyWholeLinesOfCodeWithAnAddressAreKept) {
  EXPECT_EQ(CodeSymbolsIn("ff10 T start\nff20 D data\n0000 T hidden\nnospace\nff30 t local\t[module]\nff40 W "
                          "weak\nff50 T cu"),
            "ff10 T start\nff30 t local\t[module]\nff40 W weak\n");
}

}  // namespace
}  // namespace xprof
