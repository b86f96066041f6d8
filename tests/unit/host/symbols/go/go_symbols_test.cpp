#include "host/symbols/go/go_symbols.h"

#include <gtest/gtest.h>

#include "tests/unit/host/symbols/made_elf.h"

namespace xprof {
namespace {

using namespace std::string_literals;

// A program in the layout of Go 1.20's runtime/symtab.go, with one function:
//
//   0x1000  main.go:10  main.run
//   0x1008  math.go:3   main.square, inlined by a call whose position is that of 0x1000
//   0x1010  main.go:12  main.run
//   0x1018  padding, up to 0x1020
class GoProgram : public testing::Test {
 protected:
  static constexpr uint64_t kText = 0x1000;
  static constexpr uint64_t kTable = 0x2000;
  static constexpr uint64_t kFunctionData = 0x3000;
  static constexpr uint64_t kModuleData = 0x4000;
  static constexpr uint64_t kHeaderBytes = 72;

  GoProgram() {
    MadeElf elf;
    elf.AddSection(".gopclntab", kTable, Table());
    elf.AddSection(".rodata", kFunctionData,
                   BytesOfWords({/*funcID=*/0, /*nameOff=*/9, /*parentPc=*/0, /*startLine=*/2}));
    elf.AddSection(".noptrdata", kModuleData, ModuleData());
    file_ = elf.Open();
    symbols_ = GoSymbols::Open(*file_);
  }

  void SetUp() override { ASSERT_NE(symbols_, nullptr); }

  static std::string Table() {
    const std::string names = "main.run\0main.square\0\0\0\0"s;
    const std::string unit_files = BytesOfWords({0, 8});
    const std::string file_names = "main.go\0math.go\0"s;
    // Pairs of a change in zigzag form, from -1, and a length. The three tables start at 1, 8 and 15.
    const std::string files = "\2\x08\2\x08\1\x08\0"s;
    const std::string lines = "\x16\x08\x0d\x08\x12\x08\0"s;
    const std::string inlined_calls = "\0\x08\2\x08\1\x08\0"s;
    const std::string pc_values = "\0"s + files + lines + inlined_calls + "\0\0"s;
    const std::string functions =
        BytesOfWords({/*entryoff=*/0, /*funcoff=*/12, /*end of the text=*/0x20}) +
        BytesOfWords({/*entryOff=*/0, /*nameOff=*/0, /*args=*/0, /*deferreturn=*/0, /*pcsp=*/0, /*pcfile=*/1,
                      /*pcln=*/8,
                      /*npcdata=*/3, /*cuOffset=*/0, /*startLine=*/9, /*nfuncdata=*/4 << 24}) +
        BytesOfWords({0, 0, /*PCDATA_InlTreeIndex=*/15}) +
        BytesOfWords({~0U, ~0U, ~0U, /*FUNCDATA_InlTree=*/0});

    std::string header = "\xf1\xff\xff\xff\0\0\1\x08"s;
    for (const uint64_t word : {/*nfunc=*/1, /*nfiles=*/2, /*textStart=*/0}) AppendFixed(header, word);
    std::string body;
    for (const std::string& part : {names, unit_files, file_names, pc_values, functions}) {
      AppendFixed(header, kHeaderBytes + body.size());
      body += part;
    }
    return header + body;
  }

  static std::string ModuleData() {
    uint64_t words[50] = {kTable, kTable + kHeaderBytes};
    words[22] = kText;
    words[38] = kModuleData + 48 * sizeof(uint64_t);  // Where Go 1.18 has gofunc. It leads to zeros.
    words[40] = kFunctionData;
    std::string bytes;
    AppendFixed(bytes, words);
    return bytes;
  }

  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<GoSymbols> symbols_;
};

TEST_F(GoProgram, AnAddressHasItsFunctionFileAndLine) {
  const auto found = symbols_->Describe(0x1017);
  ASSERT_TRUE(found);
  EXPECT_EQ(found->point.scope->name(), "main.run");
  EXPECT_EQ(found->point.scope->caller, nullptr);
  EXPECT_EQ(*found->point.place.file, "main.go");
  EXPECT_EQ(found->point.place.line, 12U);
}

TEST_F(GoProgram, AnInlinedFunctionKnowsWhereItWasCalled) {
  const auto found = symbols_->Describe(0x1008);
  ASSERT_TRUE(found);
  EXPECT_EQ(found->point.scope->name(), "main.square");
  EXPECT_EQ(*found->point.place.file, "math.go");
  EXPECT_EQ(found->point.place.line, 3U);
  EXPECT_EQ(found->point.scope->call.line, 10U);
  EXPECT_EQ(found->point.OutermostScope()->name(), "main.run");
}

TEST_F(GoProgram, PaddingAndOtherCodeAreNotDescribed) {
  for (const uint64_t address : {0xfff, 0x1018, 0x1020}) EXPECT_FALSE(symbols_->Describe(address)) << address;
}

TEST_F(GoProgram, ALineStartsAtEachChange) {
  std::vector<std::pair<uint64_t, uint32_t>> rows;
  for (const DebugLine& row : symbols_->LinesIn({0x1000, 0x1018})) {
    rows.emplace_back(row.address, row.place.line);
  }
  EXPECT_EQ(rows, (decltype(rows){{0x1000, 10}, {0x1008, 3}, {0x1010, 12}}));
}

}  // namespace
}  // namespace xprof
