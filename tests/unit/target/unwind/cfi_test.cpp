// The agent's unwind rules against libdw's, at every row of real libraries.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gtest/gtest.h>

#include "host/symbols/elf_file.h"
#include "target/base/text.h"
#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

using RuleKind = RegisterRule::Kind;

void ExpectSameCfa(const CfiRow& row, Dwarf_Frame* frame) {
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  ASSERT_EQ(dwarf_frame_cfa(frame, &ops, &count), 0);
  if (row.cfa_expression.empty()) {
    ASSERT_EQ(count, 1U);
    EXPECT_EQ(ops[0].atom, DW_OP_bregx);
    EXPECT_EQ(ops[0].number, row.cfa_register);
    EXPECT_EQ(static_cast<int64_t>(ops[0].number2), row.cfa_offset);
  } else {
    EXPECT_EQ(ops[0].atom, static_cast<uint8_t>(*row.cfa_expression.position()));
  }
}

void ExpectSameRule(const RegisterRule& rule, Dwarf_Frame* frame, int number) {
  Dwarf_Op storage[3];
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  ASSERT_EQ(dwarf_frame_register(frame, number, storage, &ops, &count), 0);
  // libdw's defaults for registers that no rule names differ from the ABI's, so those two kinds count as one.
  if (rule.kind == RuleKind::kUnchanged || rule.kind == RuleKind::kUndefined) {
    const bool is_implied_sp = count == 2 && ops[1].atom == DW_OP_stack_value;
    EXPECT_TRUE(count == 0 || is_implied_sp) << "register " << number;
    return;
  }
  ASSERT_GT(count, 0U) << "register " << number;
  if (rule.kind == RuleKind::kInRegister) {
    EXPECT_EQ(ops[0].atom, DW_OP_regx);
    EXPECT_EQ(static_cast<int64_t>(ops[0].number), rule.number);
  } else if (rule.kind == RuleKind::kAtOffset || rule.kind == RuleKind::kIsOffset) {
    EXPECT_EQ(ops[0].atom, DW_OP_call_frame_cfa);
    EXPECT_EQ(count > 1 && ops[1].atom == DW_OP_plus_uconst ? static_cast<int64_t>(ops[1].number) : 0,
              rule.number);
    EXPECT_EQ(ops[count - 1].atom == DW_OP_stack_value, rule.kind == RuleKind::kIsOffset);
  } else {
    EXPECT_EQ(ops[1].atom, static_cast<uint8_t>(*rule.expression.position()));
  }
}

class UnwindRules : public testing::TestWithParam<std::tuple<const char*, const char*>> {};

TEST_P(UnwindRules, EqualThoseOfLibdw) {
  const std::string triplet = std::string(std::get<0>(GetParam())) + "-linux-gnu";
  auto file = FileSource::Open("/usr/lib/" + triplet + "/" + std::get<1>(GetParam()));
  if (!file) file = FileSource::Open("/usr/" + triplet + "/lib/" + std::get<1>(GetParam()));
  ASSERT_TRUE(file) << "run install/packages card";
  const ElfFile elf(file);
  const Handle<Dwarf_CFI, dwarf_cfi_end> oracle(dwarf_getcfi_elf(elf.elf()));
  const std::vector<CfiTable> tables = ReadCfiTables(*file, elf.layout());
  const int register_count = elf.layout().machine == EM_X86_64 ? 17 : 32;
  size_t rows = 0;
  for (const CfiTable::Entry& entry : tables.at(0).entries()) {
    for (uint64_t address = entry.start, end = 0; address < entry.range().end; address = end, ++rows) {
      Dwarf_Frame* frame = nullptr;
      ASSERT_EQ(dwarf_cfi_addrframe(oracle.get(), address, &frame), 0) << std::hex << address;
      const Handle<Dwarf_Frame, free> owner(frame);
      bool is_signal_frame = false;
      const int return_register = dwarf_frame_info(frame, nullptr, &end, &is_signal_frame);
      for (const uint64_t edge : {address, end - 1}) {
        CfiRow row;
        ASSERT_TRUE(tables[0].FindRow(edge, row));
        EXPECT_EQ(row.return_register, static_cast<uint64_t>(return_register));
        EXPECT_EQ(row.is_signal_frame, is_signal_frame);
        ExpectSameCfa(row, frame);
        for (int number = 0; number < register_count; ++number)
          ExpectSameRule(row.rules[number], frame, number);
        ASSERT_FALSE(HasFailure()) << "at " << std::hex << edge;
      }
    }
  }
  EXPECT_GT(rows, 10000U);
}

INSTANTIATE_TEST_SUITE_P(Libraries, UnwindRules,
                         testing::Combine(testing::Values("x86_64", "aarch64"),
                                          testing::Values("libc.so.6", "libstdc++.so.6")),
                         [](const auto& test) {
                           return std::get<0>(test.param) +
                                  std::string(test.index % 2 == 0 ? "_libc" : "_libstdcxx");
                         });

}  // namespace
}  // namespace xprof
