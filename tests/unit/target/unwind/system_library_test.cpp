// What the unwinder reads from instructions, against the compiler's own unwind data and against Zydis, on
// real libraries.
#include <Zydis/Zydis.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "target/arch/arch.h"
#include "target/unwind/unwind_module.h"
#include "tests/unit/target/unwind/system_library.h"

namespace xprof {
namespace {

// As if it had been built without unwind data, and had no symbols at all.
std::string WithoutTablesAndSymbols(std::string file) {
  for (const std::string name : {".eh_frame", ".dynsym"}) file[file.rfind(name + '\0') + 1] = '_';
  const auto header = ByteReader(file).Fixed<Elf64_Ehdr>();
  for (size_t index = 0; index < header.e_phnum; ++index) {
    char* type = &file[header.e_phoff + index * sizeof(Elf64_Phdr)];
    if (ByteReader(type, 4).Fixed<uint32_t>() == PT_GNU_EH_FRAME) std::memset(type, 0, 4);
  }
  return file;
}

TEST(X86Instructions, AreAsLongAsZydisSays) {
  const std::string file = SystemLibrary(&x86_64::kArch, "libc.so.6");
  ASSERT_FALSE(file.empty()) << "run install/packages card";
  const UnwindModule module(x86_64::kArch, std::make_shared<MemorySource>(file));
  ZydisDecoder zydis;
  ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);

  size_t compared = 0;
  for (const CfiTable::Entry& function : module.data().tables().at(0).entries()) {
    const std::string code = module.data().ReadCode(function.start, function.length);
    std::string_view rest = code;
    ZydisDecodedInstruction known;
    while (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis, nullptr, rest.data(), rest.size(), &known))) {
      const uint64_t length = x86_64::kArch.decode(ByteReader(rest.data(), rest.size())).length;
      ASSERT_EQ(length, known.length)
          << ZydisMnemonicGetString(known.mnemonic) << " in " << std::hex << function.start;
      rest.remove_prefix(known.length);
      ++compared;
    }
  }
  EXPECT_GT(compared, 100000U);
}

struct RuleTally {
  size_t compared = 0;
  size_t missing = 0;
  size_t different = 0;
};

// Rules from different registers cannot be compared without running the code.
void CompareRules(const CompactRule& truth, const CompactRule& derived, RuleTally& tally) {
  using Kind = CompactRule::Kind;
  if (truth.kind != Kind::kFromSp && truth.kind != Kind::kFromFp) return;
  const bool is_derived = derived.kind == Kind::kFromSp || derived.kind == Kind::kFromFp;
  if (is_derived && derived.kind != truth.kind) return;
  ++tally.compared;
  tally.missing += is_derived ? 0 : 1;
  // Just after it is saved, the return address is both in its slot and in the link register.
  const bool are_both_saved = truth.return_slot != 0 && derived.return_slot != 0;
  const bool differs =
      derived.cfa_offset != truth.cfa_offset || (are_both_saved && derived.return_slot != truth.return_slot);
  tally.different += is_derived && differs ? 1 : 0;
}

class DerivedRules : public testing::TestWithParam<const Arch*> {};

// A wrong rule must still get past the check that it has found a return address.
TEST_P(DerivedRules, AreNearlyAllTheCompilers) {
  constexpr size_t kLeastTriedFunctions = 480;
  constexpr size_t kEveryNthInstruction = 11;
  const Arch* arch = GetParam();
  const std::string file = SystemLibrary(arch, "libc.so.6");
  ASSERT_FALSE(file.empty()) << "run install/packages card more-cards";
  UnwindModule whole(*arch, std::make_shared<MemorySource>(file));
  UnwindModule bare(*arch, std::make_shared<MemorySource>(WithoutTablesAndSymbols(file)));
  ASSERT_TRUE(bare.data().tables().empty());

  RuleTally tally;
  size_t count = 0;
  const std::vector<CfiTable::Entry>& functions = whole.data().tables().at(0).entries();
  const size_t stride = std::max<size_t>(functions.size() / kLeastTriedFunctions, 1);
  for (size_t index = 0; index < functions.size(); index += stride) {
    uint64_t offset = 0;
    uint64_t available = 0;
    ASSERT_TRUE(whole.layout().AddressToOffset(functions[index].start, offset, available));
    const std::string code = file.substr(offset, functions[index].length);
    for (ByteReader in(code); !in.empty();) {
      const FrameInstruction next = arch->decode(in);
      ASSERT_NE(next.flow, Flow::kInvalid) << std::hex << offset;
      // Padding after a jump never runs.
      if (++count % kEveryNthInstruction == 0 && !next.is_padding)
        CompareRules(whole.RuleAt(offset), bare.RuleAt(offset), tally);
      in.Skip(next.length);
      offset += next.length;
      const bool is_call = next.flow == Flow::kCall || next.flow == Flow::kIndirectCall;
      if (is_call) CompareRules(whole.RuleAtReturn(offset), bare.RuleAtReturn(offset), tally);
    }
  }
  RecordProperty("tally",
                 testing::PrintToString(std::vector{tally.compared, tally.missing, tally.different}));
  EXPECT_GT(tally.compared, 2000U);
  EXPECT_LT(tally.missing, tally.compared / 10);
  EXPECT_LT(tally.different, tally.compared / 400);
}

INSTANTIATE_TEST_SUITE_P(Libc, DerivedRules, testing::ValuesIn(AllArchs().begin(), AllArchs().end()),
                         [](const auto& test) { return std::string(test.param->name()); });

}  // namespace
}  // namespace xprof
