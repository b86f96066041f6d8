#include "target/inject/itt/jit_collector.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "target/inject/itt/itt_abi.h"

namespace xprof::tracer {
namespace {

TEST(IttJitEvents, ALineStartsWhereTheOneBeforeEnds) {
  const JitLine lines[] = {{.end_offset = 4, .line = 10}, {.end_offset = 9, .line = 12}};
  const JitMethodV1 method{.name = "f", .size = 9, .line_count = 2, .lines = lines, .source_file = "f.js"};
  GeneratedFunctionRecord function;
  ASSERT_TRUE(ReadJitEvent(kJitMethodLoad, &method, function));

  EXPECT_EQ(function.source_file, "f.js");
  EXPECT_THAT(function.lines, testing::ElementsAre(testing::FieldsAre(0, 10), testing::FieldsAre(4, 12)));
}

TEST(IttJitEvents, LaterVersionsHaveTheSourceFileElsewhere) {
  const JitMethodV2 method{.name = "f", .line_count = 5, .source_file = "f.js", .module = "engine"};
  GeneratedFunctionRecord function;
  ASSERT_TRUE(ReadJitEvent(kJitMethodLoadV3, &method, function));

  EXPECT_EQ(function.source_file, "f.js");
  EXPECT_TRUE(function.lines.empty());
}

TEST(IttJitEvents, OtherEventsAndNamelessCodeAreIgnored) {
  constexpr int kShutdown = 2;
  const JitMethodV1 named{.name = "f"};
  const JitMethodV1 nameless{};
  GeneratedFunctionRecord function;
  EXPECT_FALSE(ReadJitEvent(kShutdown, &named, function));
  EXPECT_FALSE(ReadJitEvent(kJitMethodLoad, &nameless, function));
  EXPECT_FALSE(ReadJitEvent(kJitMethodLoad, nullptr, function));
}

}  // namespace
}  // namespace xprof::tracer
