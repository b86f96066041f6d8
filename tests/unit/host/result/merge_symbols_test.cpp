#include "host/result/merge_symbols.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "target/base/text.h"

namespace xprof {
namespace {

FunctionSymbol FunctionAt(const std::string& name, uint32_t file, uint64_t start_address) {
  return {.name = name, .full_name = name, .file = file, .start_address = start_address};
}

ImageSymbols MergedBuild(const ImageSymbols& first, const ImageSymbols& second) {
  SymbolsByIdentity all;
  MergeSymbols({{"ab", first}}, all);
  MergeSymbols({{"ab", second}}, all);
  return all.at("ab");
}

// Such as "outer a.c:3 > inlined b.h:7".
std::string SitesAt(const ImageSymbols& image, uint64_t offset) {
  const CodeLocation* location = image.LocationAt(offset);
  if (location == nullptr) return "none";
  std::vector<std::string> sites;
  sites.reserve(location->sites.size());
  for (const SourceSite& site : location->sites) {
    sites.push_back(fmt::format("{} {}:{}", image.functions.at(site.function).name,
                                image.files.at(site.file).path, site.line));
  }
  return Join(sites, " > ");
}

// In this one, `step` was met only as an inlined copy.
ImageSymbols SymbolsOfSolve() {
  return {.files = {{}, {.path = "a.c"}, {.path = "b.h"}},
          .functions = {FunctionAt("solve", 1, 0x100), FunctionAt("step", 2, 0)},
          .locations = {{.offset = 0x110, .sites = {{0, 1, 3}, {1, 2, 7}}}},
          .code = {{.address = 0x100, .bytes = "solve", .lines = {{0, 1, 2}}}}};
}

TEST(MergedSymbols, KeepWhatEitherResultLearnedFromTheCode) {
  ImageSymbols analyzed = SymbolsOfSolve();
  analyzed.locations[0].held_up_by = 0x10c;
  analyzed.code[0].function_address = 0x100;
  for (const ImageSymbols& merged :
       {MergedBuild(SymbolsOfSolve(), analyzed), MergedBuild(analyzed, SymbolsOfSolve())}) {
    EXPECT_EQ(merged.locations.at(0).held_up_by, 0x10cU);
    EXPECT_EQ(merged.code.at(0).function_address, 0x100U);
  }
}

TEST(MergedSymbols, KnowThePlacesOfBothUnderOneNumbering) {
  const ImageSymbols other = {
      .files = {{}, {.path = "b.h", .text = "text"}, {.path = "a.c"}},
      .functions = {FunctionAt("step", 1, 0x80), FunctionAt("solve", 2, 0x100), FunctionAt("main", 2, 0x200)},
      .locations = {{.offset = 0x88, .sites = {{0, 1, 8}}},
                    {.offset = 0x120, .sites = {{1, 2, 4}}},
                    {.offset = 0x210, .sites = {{2, 2, 9}}, .calls = {{.folded = 1, .meant = 0}}}},
      .code = {{.address = 0x80, .bytes = "step", .lines = {{0, 1, 6}}}}};

  for (const ImageSymbols& all :
       {MergedBuild(SymbolsOfSolve(), other), MergedBuild(other, SymbolsOfSolve())}) {
    EXPECT_EQ(SitesAt(all, 0x88), "step b.h:8");
    EXPECT_EQ(SitesAt(all, 0x110), "solve a.c:3 > step b.h:7");
    EXPECT_EQ(SitesAt(all, 0x120), "solve a.c:4");
    EXPECT_EQ(SitesAt(all, 0x210), "main a.c:9");
    EXPECT_EQ(all.functions.size(), 3U);

    const FunctionSymbol& step = all.functions[all.LocationAt(0x210)->calls.at(0).meant];
    EXPECT_EQ(step.start_address, 0x80U);
    EXPECT_EQ(all.files[step.file].text, "text");
    ASSERT_EQ(all.code.size(), 2U);
    EXPECT_EQ(all.files[all.code[0].lines.at(0).file].path, "b.h");
    EXPECT_EQ(all.files[all.code[1].lines.at(0).file].path, "a.c");
  }
}

TEST(MergedSymbols, TakeNamesAndLinesFromTheResultThatHadThem) {
  ImageSymbols stripped = {.files = {{}},
                           .functions = {FunctionAt("func@0x100", kUnknownFile, 0x100)},
                           .locations = {{.offset = 0x110, .sites = {{}}}, {.offset = 0x130, .sites = {{}}}}};
  stripped.functions[0].is_named = false;

  for (const ImageSymbols& all :
       {MergedBuild(SymbolsOfSolve(), stripped), MergedBuild(stripped, SymbolsOfSolve())}) {
    EXPECT_EQ(SitesAt(all, 0x110), "solve a.c:3 > step b.h:7");
    EXPECT_EQ(SitesAt(all, 0x130), "solve :0");
  }
}

TEST(MergedSymbols, KeepApartStaticFunctionsThatShareAName) {
  const auto helper_at = [](uint64_t address) {
    return ImageSymbols{.files = {{}},
                        .functions = {FunctionAt("helper", kUnknownFile, address)},
                        .locations = {{.offset = address, .sites = {{}}}}};
  };
  EXPECT_EQ(MergedBuild(helper_at(0x100), helper_at(0x200)).functions.size(), 2U);
  EXPECT_EQ(MergedBuild(helper_at(0x100), helper_at(0x100)).functions.size(), 1U);
}

TEST(MergedSymbols, KeepTheReasonWhyOneResultHadNone) {
  const ImageSymbols missing = {.problem = "the binary is gone"};
  for (const ImageSymbols& all :
       {MergedBuild(SymbolsOfSolve(), missing), MergedBuild(missing, SymbolsOfSolve())}) {
    EXPECT_EQ(SitesAt(all, 0x110), "solve a.c:3 > step b.h:7");
    EXPECT_EQ(all.problem, "the binary is gone");
  }
}

}  // namespace
}  // namespace xprof
