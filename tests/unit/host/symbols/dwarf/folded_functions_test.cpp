#include "host/symbols/dwarf/folded_functions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/host/symbols/made_elf.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The functions that share one address under these names, in a binary without debug data.
std::vector<std::string> FoldedAmong(const std::vector<std::string>& names,
                                     const std::string& linker_comment) {
  MadeElf elf;
  elf.AddSection(".comment", 0x100, linker_comment);
  for (const std::string& name : names) elf.AddSymbol(name, 0x1000, 0x10);
  const std::unique_ptr<ElfFile> file = elf.Open();
  const SearchPaths search;
  FunctionTable table(*file, /*debug=*/nullptr);
  DebugInfo debug_info(*file, /*paths=*/{}, search);
  FoldFinder finder(*file, *file, table, debug_info);

  std::vector<std::string> folded;
  const Fold* fold = finder.Find(0x1000, 0x1004, DebugPoint());
  if (fold == nullptr) return folded;
  for (const FoldedFunction& function : fold->functions) folded.push_back(function.name);
  return folded;
}

TEST(FoldedFunctions, GlobalCNamesAreAliasesUnlessTheLinkerCanFold) {
  EXPECT_THAT(FoldedAmong({"a", "b"}, "GCC: 12"), IsEmpty());
  EXPECT_THAT(FoldedAmong({"b", "a", "__a"}, "Linker: LLD 14"), ElementsAre("a", "b"));
}

TEST(FoldedFunctions, TheTwoSymbolsOfAConstructorAreOneFunction) {
  EXPECT_THAT(FoldedAmong({"_ZN1AC1Ev", "_ZN1AC2Ev"}, ""), IsEmpty());
  EXPECT_THAT(FoldedAmong({"_Z1av", "_Z1bv"}, ""), ElementsAre("_Z1av", "_Z1bv"));
}

TEST(FoldedFunctions, ACallersNameProvesNothingAmongOverloads) {
  const Fold fold{.functions = {{"_Z1fi"}, {"_Z1fj"}, {"_Z1gi"}}};
  EXPECT_EQ(fold.Meant({.qualified_name = "f"}), nullptr);
  EXPECT_EQ(fold.Meant({.linkage_name = "_Z1fj"}), &fold.functions[1]);
  EXPECT_EQ(fold.Meant({.qualified_name = "g"}), &fold.functions[2]);
}

// GCC may have redirected a call of the function that is now a jump.
TEST(FoldedFunctions, ACallOfTheKeptCopyProvesNothingWhereAJumpWasLeft) {
  const Fold fold{.functions = {{.name = "kept"}, {.name = "jump", .is_only_a_jump = true}}};
  EXPECT_EQ(fold.Meant({.qualified_name = "kept"}), nullptr);
  EXPECT_EQ(fold.Meant({.qualified_name = "jump"}), &fold.functions[1]);
}

}  // namespace
}  // namespace xprof
