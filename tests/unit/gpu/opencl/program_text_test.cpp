#include "gpu/opencl/program_text.h"

#include <gtest/gtest.h>

namespace xprof::tracer {
namespace {

TEST(KernelProgramText, TheDirectiveComesFirstAndCanBeRemoved) {
  const LineDirective directive("a.cl", "int x;");
  EXPECT_EQ(directive.AddTo("int x;"), "#line 1 \"a.cl\"\nint x;");
  EXPECT_EQ(directive.RemoveFrom("#line 1 \"a.cl\"\nint x;"), "int x;");
  EXPECT_EQ(directive.RemoveFrom("short"), "short");
}

TEST(KernelProgramText, AByteOrderMarkStaysAtTheStart) {
  const std::string source = "\xef\xbb\xbfint x;";
  const LineDirective directive("a.cl", source);
  EXPECT_EQ(directive.AddTo(source), "\xef\xbb\xbf#line 1 \"a.cl\"\nint x;");
  EXPECT_EQ(directive.RemoveFrom(directive.AddTo(source)), source);
}

TEST(KernelProgramText, TheLogShowsNeitherOurNameNorOurOptions) {
  const std::string log = "Options: -DX -g\na.cl:2:1: warning: unused\nremark: a.cl:3:5: not unrolled\n";
  EXPECT_EQ(LogWithoutOurChanges(log, "a.cl", " -g"),
            "Options: -DX\n1:2:1: warning: unused\nremark: <unknown>:0:0: not unrolled\n");
  EXPECT_EQ(LogWithoutOurChanges("plain", "a.cl", ""), "plain");
}

}  // namespace
}  // namespace xprof::tracer
