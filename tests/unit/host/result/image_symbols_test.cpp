#include "host/result/image_symbols.h"

#include <gtest/gtest.h>

#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

class SymbolsFiles : public testing::Test {
 protected:
  static ImageSymbols ImageWithOneLocation() {
    return {.architecture = "aarch64",
            .files = {{}, {.path = "a.c"}},
            .functions = {{.name = "main", .file = 1}},
            .locations = {{.offset = 16, .sites = {{.function = 0, .file = 1, .line = 7}}}},
            .debug_problem = "a.dwo is missing"};
  }

  SymbolsByIdentity Read(const std::string& bytes) {
    const StoredSymbols stored = ReadSymbols(scratch_.Write("symbols", bytes));
    is_damaged_ = stored.is_damaged;
    return stored.by_identity;
  }

  const ScratchDirectory scratch_;
  bool is_damaged_ = false;
};

TEST_F(SymbolsFiles, GiveBackWhatWasWritten) {
  const ImageSymbols image = Read(EncodeSymbols({{"ab", ImageWithOneLocation()}})).at("ab");
  EXPECT_FALSE(is_damaged_);
  EXPECT_EQ(image.architecture, "aarch64");
  EXPECT_EQ(image.debug_problem, "a.dwo is missing");
  EXPECT_EQ(image.LocationAt(15), nullptr);
  ASSERT_NE(image.LocationAt(16), nullptr);
  EXPECT_EQ(image.LocationAt(16)->sites.at(0).line, 7U);
}

TEST_F(SymbolsFiles, AnImageThatRefersToWhatItLacksIsLeftOut) {
  SymbolsByIdentity symbols;
  for (const char* name : {"sound", "function", "file", "site"}) symbols[name] = ImageWithOneLocation();
  symbols["function"].locations[0].sites[0].function = 1;
  symbols["file"].functions[0].file = 2;
  symbols["site"].locations[0].sites.clear();
  const SymbolsByIdentity read = Read(EncodeSymbols(symbols));
  EXPECT_TRUE(is_damaged_);
  EXPECT_EQ(read.size(), 1U);
  EXPECT_TRUE(read.contains("sound"));
}

TEST_F(SymbolsFiles, ACutFileKeepsItsWholeImagesOnly) {
  SymbolsByIdentity symbols = {{"a", ImageWithOneLocation()}, {"b", ImageWithOneLocation()}};
  symbols["b"].files[1].text.assign(1 << 20, 'x');  // The rest of this image is then in a second chunk.
  std::string bytes = EncodeSymbols(symbols);
  bytes.pop_back();
  const SymbolsByIdentity read = Read(bytes);
  EXPECT_TRUE(is_damaged_);
  EXPECT_TRUE(read.contains("a"));
  EXPECT_FALSE(read.contains("b"));
}

TEST_F(SymbolsFiles, AnEmptyFileIsDamageAndAMissingOneIsNot) {
  Read("");
  EXPECT_TRUE(is_damaged_);
  EXPECT_FALSE(ReadSymbols(scratch_ / "missing").is_damaged);
}

TEST(FoldedNames, TheFirstIsWhatStandsBeforeTheOthers) {
  EXPECT_EQ(FirstOfFoldedNames("operator[] [or 12 others]"), "operator[]");
  EXPECT_EQ(FirstOfFoldedNames("main"), "main");
}

TEST(CodeBlocks, ALineHoldsUntilTheNextRow) {
  const CodeBlock block{.address = 100, .lines = {{.distance = 2, .line = 7}, {.distance = 6, .line = 9}}};
  EXPECT_EQ(block.LineAt(101).line, 0U);
  EXPECT_EQ(block.LineAt(105).line, 7U);
  EXPECT_EQ(block.LineAt(106).line, 9U);
}

}  // namespace
}  // namespace xprof
