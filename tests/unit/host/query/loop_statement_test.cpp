#include "host/query/loop_statement.h"

#include <gtest/gtest.h>

namespace xprof {
namespace {

TEST(LoopStatement, IsTheOneThatALineIsIndentedUnder) {
  const std::vector<std::string> source = {"void f() {",                        // 1
                                           "  for (i = 0; i < n; ++i)",         // 2
                                           "  {",                               // 3
                                           "    for (j = 0; j < 4; ++j) x++;",  // 4
                                           "#pragma unroll",                    // 5
                                           "    if (x) {  // for good",         // 6
                                           "\tformat = 1;\r",                   // 7
                                           "    }",                             // 8
                                           "  }",                               // 9
                                           "  done = 1;"};                      // 10
  EXPECT_EQ(LineOfLoopAround(source, 7), 2U);
  EXPECT_EQ(LineOfLoopAround(source, 4), 4U);
  EXPECT_EQ(LineOfLoopAround(source, 10), std::nullopt);
  EXPECT_EQ(LineOfLoopAround(source, 0), std::nullopt);
  EXPECT_EQ(LineOfLoopAround(source, 11), std::nullopt);
}

TEST(LoopStatement, InFortran) {
  EXPECT_EQ(LineOfLoopAround({"  rows: DO j=1,n", "!$OMP SIMD", "    a(j)=0 ! do it", "  ENDDO"}, 3), 1U);
}

}  // namespace
}  // namespace xprof
