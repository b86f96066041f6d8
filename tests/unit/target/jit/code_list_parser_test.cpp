// Perf maps and jitdump files, written by hand after their specifications.
#include <gmock/gmock.h>

#include "target/jit/jit_dump.h"
#include "target/jit/perf_map.h"

namespace xprof {
namespace {

using testing::IsEmpty;

constexpr uint32_t kJitPid = 77;
constexpr ReadingTimes kReadAt{.run_start_ns = 1000, .previous_read_ns = 1500, .now_ns = 2000};

std::vector<GeneratedFunctionRecord> FunctionsIn(CodeListParser& parser, const std::string& added) {
  std::vector<GeneratedFunctionRecord> functions;
  parser.Parse(added, kReadAt,
               [&](const GeneratedFunctionRecord& function) { functions.push_back(function); });
  return functions;
}

std::vector<GeneratedFunctionRecord> FunctionsInDump(const std::string& dump) {
  JitDumpParser parser(kJitPid);
  return FunctionsIn(parser, dump);
}

template <typename Word>
std::string DumpWords(std::initializer_list<Word> words) {
  std::string bytes;
  for (const Word word : words) AppendFixed(bytes, word);
  return bytes;
}

std::string DumpHeader(uint64_t flags = 0) {
  return "DTiJ" + DumpWords<uint32_t>({/*version*/ 1, /*size*/ 40, /*machine*/ 62, 0, /*pid*/ 1}) +
         DumpWords<uint64_t>({/*time*/ 1, flags});
}

std::string DumpRecord(uint32_t id, uint64_t time_ns, const std::string& body) {
  return DumpWords<uint32_t>({id, static_cast<uint32_t>(16 + body.size())}) + DumpWords<uint64_t>({time_ns}) +
         body;
}

std::string DumpLoad(uint64_t address, const std::string& name, const std::string& code,
                     uint64_t time_ns = 1700) {
  return DumpRecord(0, time_ns,
                    DumpWords<uint64_t>({/*pid and tid*/ 1, /*vma*/ 0, address, code.size(), /*index*/ 9}) +
                        name + '\0' + code);
}

std::string DumpMove(uint64_t from, uint64_t to, uint64_t size) {
  return DumpRecord(1, 1800,
                    DumpWords<uint64_t>({/*pid and tid*/ 1, /*vma*/ 0, from, to, size, /*index*/ 9}));
}

std::string DumpLine(uint64_t address, uint32_t line, const std::string& file) {
  return DumpWords<uint64_t>({address}) + DumpWords<uint32_t>({line, /*discriminator*/ 5}) + file + '\0';
}

TEST(PerfMap, ALineGivesAFunctionFromTheTimeOfTheReadBefore) {
  PerfMapParser parser(kJitPid);
  const auto functions =
      FunctionsIn(parser, "7f00 1a LazyCompile:~f app.js:1\nnonsense\n\n0x10 0x2 g\r\n20 0 empty\n");
  ASSERT_EQ(functions.size(), 2U);
  EXPECT_EQ(functions[0].pid, kJitPid);
  EXPECT_EQ(functions[0].address, 0x7f00U);
  EXPECT_EQ(functions[0].size, 26U);
  EXPECT_EQ(functions[0].name, "LazyCompile:~f app.js:1");
  EXPECT_EQ(functions[0].load_ns, 1500U);
  EXPECT_FALSE(functions[0].is_time_exact);
  EXPECT_EQ(functions[1].name, "g");
}

TEST(PerfMap, HalfALineWaitsForItsEnd) {
  PerfMapParser parser(kJitPid);
  EXPECT_EQ(FunctionsIn(parser, "1 1 a\n10 2 be").size(), 1U);
  EXPECT_THAT(FunctionsIn(parser, "gi"), IsEmpty());
  const auto functions = FunctionsIn(parser, "n\n");
  ASSERT_EQ(functions.size(), 1U);
  EXPECT_EQ(functions[0].name, "begin");
}

TEST(JitDump, ALoadGivesTheNameTheCodeAndTheTime) {
  const auto functions =
      FunctionsInDump(DumpHeader() + DumpRecord(99, 0, "unknown") + DumpLoad(0x500, "f", "code"));
  ASSERT_EQ(functions.size(), 1U);
  EXPECT_EQ(functions[0].pid, kJitPid);
  EXPECT_EQ(functions[0].address, 0x500U);
  EXPECT_EQ(functions[0].size, 4U);
  EXPECT_EQ(functions[0].name, "f");
  EXPECT_EQ(functions[0].code, "code");
  EXPECT_EQ(functions[0].load_ns, 1700U);
  EXPECT_TRUE(functions[0].is_time_exact);
}

TEST(JitDump, ATimeOfAnotherClockIsReplaced) {
  for (const std::string& dump :
       {DumpHeader() + DumpLoad(1, "early", "x", 999), DumpHeader() + DumpLoad(1, "late", "x", 2001),
        DumpHeader(/*flags=*/1) + DumpLoad(1, "cycles", "x")}) {
    const GeneratedFunctionRecord function = FunctionsInDump(dump).at(0);
    EXPECT_FALSE(function.is_time_exact) << function.name;
    EXPECT_EQ(function.load_ns, 1500U) << function.name;
  }
}

TEST(JitDump, MovedCodeKeepsItsName) {
  const auto functions =
      FunctionsInDump(DumpHeader() + DumpLoad(0x500, "f", "code") + DumpMove(0x500, 0x600, 4) +
                      DumpMove(0x999, 0x800, 4) + DumpMove(0x600, 0x700, 4));
  ASSERT_EQ(functions.size(), 3U);
  EXPECT_EQ(functions[2].name, "f");
  EXPECT_EQ(functions[2].address, 0x700U);
  EXPECT_EQ(functions[2].size, 4U);
}

TEST(JitDump, LinesGoToTheNextLoadAtTheirAddressAndOnlyThoseOfItsOwnFile) {
  const std::string lines =
      DumpRecord(2, 0,
                 DumpWords<uint64_t>({0x500, 4}) + DumpLine(0x500, 10, "a.js") + DumpLine(0x501, 11, "\xff") +
                     DumpLine(0x502, 90, "inlined.js") + DumpLine(0x503, 91, "\xff"));
  const auto functions =
      FunctionsInDump(DumpHeader() + lines + DumpLoad(0x500, "f", "code") + DumpLoad(0x500, "g", "code"));
  ASSERT_EQ(functions.size(), 2U);
  EXPECT_EQ(functions[0].source_file, "a.js");
  std::string offsets_and_lines;
  for (const GeneratedLine& line : functions[0].lines) {
    offsets_and_lines += std::to_string(line.offset) + ":" + std::to_string(line.line) + " ";
  }
  EXPECT_EQ(offsets_and_lines, "0:10 1:11 2:0 3:0 ");
  EXPECT_THAT(functions[1].lines, IsEmpty());
}

TEST(JitDump, AHugeFunctionHasItsNameButNotItsCode) {
  const GeneratedFunctionRecord function =
      FunctionsInDump(DumpHeader() + DumpLoad(1, "f", std::string(70000, 'x'))).at(0);
  EXPECT_EQ(function.size, 70000U);
  EXPECT_EQ(function.code, "");
}

TEST(JitDump, ItDoesNotMatterWhereAReadEnds) {
  const std::string dump = DumpHeader() + DumpLoad(1, "f", "one") + DumpLoad(2, "g", "two");
  JitDumpParser parser(kJitPid);
  std::string codes;
  for (const char byte : dump) {
    for (const GeneratedFunctionRecord& function : FunctionsIn(parser, {byte})) codes += function.code;
  }
  EXPECT_EQ(codes, "onetwo");
}

TEST(JitDump, ABadRecordIsSkippedUnlessItsSizeIsImpossible) {
  const std::string good = DumpLoad(1, "f", "x");
  const std::string endless_lines = DumpRecord(2, 0, DumpWords<uint64_t>({0x500, UINT64_MAX}));
  EXPECT_EQ(FunctionsInDump(DumpHeader() + DumpRecord(0, 0, "short") + endless_lines + good).size(), 1U);
  EXPECT_THAT(FunctionsInDump(DumpHeader() + std::string(16, '\0') + good), IsEmpty());
  EXPECT_THAT(FunctionsInDump("NOPE" + DumpHeader().substr(4) + good), IsEmpty());
}

}  // namespace
}  // namespace xprof
