// What a module says about the functions of a binary, and its caches.
#include "target/unwind/unwind_module.h"

#include <gmock/gmock.h>

#include "target/unwind/function_entry.h"
#include "tests/unit/target/unwind/made_program.h"

namespace xprof {
namespace {

constexpr uint64_t kText = MadeProgram::kCodeStart;

auto IsFunction(uint64_t start, uint64_t end, bool is_end_exact) {
  return testing::FieldsAre(testing::FieldsAre(start, end), is_end_exact);
}

class FunctionsOfModule : public testing::Test {
 protected:
  static constexpr uint8_t kFunction = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);

  FunctionsOfModule() {
    program_.Append(std::string(0x110, '\0'));
    program_.AddRules(kText + 0x100, "");
  }

  KnownFunction Around(uint64_t link_address) const { return program_.Module().FunctionAround(link_address); }

  MadeProgram program_{&x86_64::kArch};
};

TEST_F(FunctionsOfModule, UnwindDataGoesBeforeSymbols) {
  program_.AddSymbol(kText + 0x104, 0x20, kFunction);
  EXPECT_THAT(Around(kText + 0x104), IsFunction(kText + 0x100, kText + 0x110, true));
  EXPECT_THAT(Around(kText + 0x110), IsFunction(0, 0, false));
}

TEST_F(FunctionsOfModule, ASymbolWithASizeGoesBeforeOneWithout) {
  program_.AddSymbol(kText, 8, kFunction);
  program_.AddSymbol(kText, 0, kFunction);
  EXPECT_THAT(Around(kText + 7), IsFunction(kText, kText + 8, true));
  EXPECT_THAT(Around(kText + 8), IsFunction(0, 0, false));
}

TEST_F(FunctionsOfModule, OneWithoutASizeReachesToTheNextFunction) {
  program_.AddSymbol(kText + 0x40, 0, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE));
  program_.AddSymbol(kText, 0, kFunction);
  EXPECT_THAT(Around(kText), IsFunction(kText, kText + 0x40, false));
  EXPECT_THAT(Around(kText + 0x40), IsFunction(kText + 0x40, kText + 0x100, false));
}

TEST_F(FunctionsOfModule, LabelsAndDataAreNoFunctions) {
  program_.AddSymbol(kText, 8, ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE));
  program_.AddSymbol(kText, 8, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT));
  program_.AddSymbol(kText, 8, kFunction, SHN_UNDEF);
  program_.AddSymbol(kText, 8, kFunction, SHN_ABS);
  EXPECT_THAT(Around(kText), IsFunction(0, 0, false));
}

class CountableEntries : public testing::TestWithParam<const Arch*> {
 protected:
  // Zero if there is none.
  uint64_t EntryOf(uint64_t file_offset) const {
    UnwindModule module = program_.Module();
    uint64_t entry = 0;
    return FindCountableEntry(module, file_offset, entry) ? entry : 0;
  }

  MadeProgram program_{GetParam()};
  const uint64_t start_ = program_.AppendTrap();
  const uint64_t inside_ = program_.AppendIndirectCall();
};

TEST_P(CountableEntries, AreWhereTheUnwindDataOfAFunctionStarts) {
  program_.AppendJump(inside_);
  EXPECT_EQ(EntryOf(inside_), 0U);
  program_.AddRules(start_, program_.EntryRules());
  EXPECT_EQ(EntryOf(inside_), start_);
  EXPECT_EQ(EntryOf(program_.next_address()), 0U);
}

TEST_P(CountableEntries, NotOfAFunctionThatLoopsBackToItsStart) {
  program_.AppendJump(start_);
  program_.AddRules(start_, program_.EntryRules());
  EXPECT_EQ(EntryOf(inside_), 0U);
}

TEST_P(CountableEntries, NotOfAColdPart) {
  program_.AppendTrap();
  program_.AddRules(start_, program_.EntryRules() + MachineBytes({DW_CFA_def_cfa_offset, 32}));
  EXPECT_EQ(EntryOf(inside_), 0U);
}

TEST_P(CountableEntries, NotOfAStub) {
  program_.AppendTrap();
  program_.AddRules(start_, program_.EntryRules());
  program_.AddStubSection(start_);
  EXPECT_EQ(EntryOf(inside_), 0U);
}

INSTANTIATE_TEST_SUITE_P(Made, CountableEntries, testing::Values(&x86_64::kArch, &aarch64::kArch),
                         [](const auto& test) { return std::string(test.param->name()); });

TEST(SharedUnwindData, TakesATableFromTheHost) {
  MadeProgram program(&x86_64::kArch);
  program.AppendTrap();
  const auto data =
      std::make_shared<UnwindData>(x86_64::kArch, std::make_shared<MemorySource>(program.Elf().Bytes()));
  const size_t bytes_without_table = data->MemoryBytes();

  program.AddRules(kText, program.EntryRules());
  const MemorySource debug_file(program.Elf().Bytes());
  const ElfSectionHeader table = *ReadElfLayout(debug_file).FindSection(".debug_frame");
  data->AddDebugFrame(debug_file.Read(table.sh_offset, table.sh_size));
  EXPECT_EQ(UnwindModule(data).RuleAt(kText).cfa_offset, 8);
  EXPECT_GT(data->MemoryBytes(), bytes_without_table + table.sh_size);
}

TEST(SharedUnwindData, EachModuleOverItHasItsOwnCaches) {
  MadeProgram program(&x86_64::kArch);
  program.AppendReturn();
  const auto data =
      std::make_shared<UnwindData>(x86_64::kArch, std::make_shared<MemorySource>(program.Elf().Bytes()));
  UnwindModule asked(data);
  const UnwindModule unasked(data);
  EXPECT_TRUE(asked.RuleAt(kText).has_cfa());
  EXPECT_GT(asked.CacheBytes(), unasked.CacheBytes());
}

TEST(BoundedCaches, ComputeAValueOnceUntilTheyAreFull) {
  BoundedCache<int> cache(/*most_values=*/2);
  int computed = 0;
  const auto get = [&](uint64_t key) { return cache.FindOrCompute(key, [&] { return ++computed; }); };
  EXPECT_EQ(get(10), 1);
  EXPECT_EQ(get(20), 2);
  EXPECT_EQ(get(10), 1);
  EXPECT_EQ(get(30), 3);
  EXPECT_EQ(get(10), 4);
}

// As in glibc's _dl_runtime_resolve, which has "cfi_rel_offset (lr, 8)" after its first instruction.
TEST(LazyBinderOnAarch64, HasThePairOfThePltInItsFrame) {
  MadeProgram program(&aarch64::kArch);
  program.Append(std::string(16, '\0'));
  constexpr uint8_t kNext = DW_CFA_advance_loc | 4;
  constexpr uint8_t kMinusOne = 0x7f;
  const std::string told_of_link = MachineBytes({kNext, DW_CFA_offset_extended_sf, 30, kMinusOne});
  const std::string has_frame = MachineBytes({kNext, DW_CFA_def_cfa_offset, 96});
  const std::string has_popped_pair = MachineBytes({kNext, DW_CFA_def_cfa_offset_sf, 2});
  program.AddRules(kText, program.EntryRules() + told_of_link + has_frame + has_popped_pair);

  UnwindModule module = program.Module();
  const auto is_rule = [](int32_t cfa_offset, int32_t return_slot) {
    return testing::FieldsAre(CompactRule::Kind::kFromSp, /*is_derived=*/false, cfa_offset, return_slot, 0);
  };
  EXPECT_THAT(module.RuleAt(kText), is_rule(16, -8));
  EXPECT_THAT(module.RuleAt(kText + 4), is_rule(16, -8));
  EXPECT_THAT(module.RuleAt(kText + 8), is_rule(112, -8));
  EXPECT_THAT(module.RuleAt(kText + 12), is_rule(0, 0));
}

}  // namespace
}  // namespace xprof
