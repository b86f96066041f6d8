#include "host/symbols/symbols_builder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof {
namespace {

class BuiltSymbols : public testing::Test {
 protected:
  const FunctionSymbol& OutermostFunction(const DebugPoint& point, const FunctionExtent& extent,
                                          const Fold* fold = nullptr) {
    const uint32_t index = builder_.Sites(point, extent, fold).front().function;
    return symbols_.functions.at(index);
  }

  const std::string file_ = "a.c";
  ImageSymbols symbols_;
  SymbolsBuilder builder_{symbols_};
};

TEST_F(BuiltSymbols, EachFrameOfAnInlineChainHasTheLineOfItsCall) {
  const DebugScope outer{.qualified_name = "outer"};
  const DebugScope inner{.caller = &outer, .call = {&file_, 20}, .qualified_name = "inner"};
  const std::vector<SourceSite> sites = builder_.Sites({&inner, {&file_, 5}}, {}, /*fold=*/nullptr);
  ASSERT_EQ(sites.size(), 2U);
  EXPECT_EQ(symbols_.functions.at(sites[0].function).name, "outer");
  EXPECT_EQ(sites[0].line, 20U);
  EXPECT_EQ(symbols_.functions.at(sites[1].function).name, "inner");
  EXPECT_EQ(sites[1].line, 5U);
}

TEST_F(BuiltSymbols, CopiesAreOneFunctionAndNamesakesAreTwo) {
  const DebugScope first{.qualified_name = "f", .declaration = {&file_, 1}};
  const DebugScope copy{.qualified_name = "f", .declaration = {&file_, 1}};
  const DebugScope namesake{.qualified_name = "f", .declaration = {&file_, 9}};
  for (const DebugScope* scope : {&first, &copy, &namesake}) OutermostFunction({scope}, {});
  EXPECT_EQ(symbols_.functions.size(), 2U);
}

TEST_F(BuiltSymbols, AStaticFunctionGetsItsParametersFromItsSymbol) {
  const DebugScope scope{.qualified_name = "f", .start = 0x50};
  const FunctionSymbol& function = OutermostFunction({&scope}, {.name = "_ZL1fi", .own_start = 0x40});
  EXPECT_EQ(function.full_name, "f(int)");
  EXPECT_EQ(function.start_address, 0x40U);
}

TEST_F(BuiltSymbols, CodeWithoutASymbolIsNamedByItsStart) {
  const FunctionSymbol& function = OutermostFunction({}, {.own_start = 0x1a40});
  EXPECT_EQ(function.name, "func@0x1a40");
  EXPECT_FALSE(function.is_named);
}

TEST_F(BuiltSymbols, AStubIsDemangledWithoutItsSuffix) {
  EXPECT_EQ(OutermostFunction({}, {.name = "_Z1fi@plt"}).full_name, "f(int)@plt");
}

TEST_F(BuiltSymbols, AFoldedFunctionShowsThatItHasOtherNames) {
  const Fold two{.functions = {{"a"}, {"b"}}};
  const Fold three{.functions = {{"a"}, {"b"}, {"c"}}};
  EXPECT_EQ(OutermostFunction({}, {}, &two).name, "a [or b]");
  const FunctionSymbol& function = OutermostFunction({}, {}, &three);
  EXPECT_EQ(function.name, "a [or 2 others]");
  EXPECT_EQ(function.full_name, "a [or b or c]");
}

}  // namespace
}  // namespace xprof
