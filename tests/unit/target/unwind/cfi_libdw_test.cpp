// The agent's unwind rules against libdw's, at every row of real libraries.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>

#include "target/unwind/cfi_sections.h"
#include "tests/unit/target/unwind/system_library.h"

namespace xprof {
namespace {

// These run millions of times without optimisation, so they give a plain bool.
struct LibdwOperations {
  Dwarf_Op* first = nullptr;
  size_t count = 0;
};

bool IsSameCfa(const CfiRow& row, LibdwOperations known) {
  const Dwarf_Op& first = *known.first;
  if (!row.cfa_expression.empty()) return first.atom == static_cast<uint8_t>(*row.cfa_expression.position());
  return known.count == 1 && first.atom == DW_OP_bregx && first.number == row.cfa_register &&
         static_cast<int64_t>(first.number2) == row.cfa_offset;
}

bool IsSameRule(const RegisterRule& rule, LibdwOperations known) {
  using Kind = RegisterRule::Kind;
  const Dwarf_Op* operations = known.first;
  // libdw's defaults for registers that no rule names differ from the ABI's, so those two kinds count as one.
  if (rule.kind == Kind::kUnchanged || rule.kind == Kind::kUndefined) {
    const bool is_implied_sp = known.count == 2 && operations[1].atom == DW_OP_stack_value;
    return known.count == 0 || is_implied_sp;
  }
  if (known.count == 0) return false;

  if (rule.kind == Kind::kInRegister) {
    return operations[0].atom == DW_OP_regx && static_cast<int64_t>(operations[0].number) == rule.number;
  }
  if (rule.kind == Kind::kAtOffset || rule.kind == Kind::kIsOffset) {
    const bool has_offset = known.count > 1 && operations[1].atom == DW_OP_plus_uconst;
    const int64_t offset = has_offset ? static_cast<int64_t>(operations[1].number) : 0;
    const bool is_value = operations[known.count - 1].atom == DW_OP_stack_value;
    return operations[0].atom == DW_OP_call_frame_cfa && offset == rule.number &&
           is_value == (rule.kind == Kind::kIsOffset);
  }
  return operations[1].atom == static_cast<uint8_t>(*rule.expression.position());
}

// Compares the rows at the first and the last address of one of libdw's.
class RowComparison {
 public:
  RowComparison(const Arch* arch, const CfiTable& table)
      : register_count_(arch == &x86_64::kArch ? 17 : 32), table_(table) {}

  // What differs, or null. It moves `address` to the next row.
  const char* FindDifference(Dwarf_Frame* frame, uint64_t& address) {
    const uint64_t start = address;
    bool is_signal_frame = false;
    const int return_register = dwarf_frame_info(frame, /*start=*/nullptr, &address, &is_signal_frame);
    if (!table_.FindRow(start, first_) || !table_.FindRow(address - 1, last_))
      return "whether there is a row";

    LibdwOperations known;
    if (dwarf_frame_cfa(frame, &known.first, &known.count) != 0) return "whether there is a CFA";
    for (const CfiRow* row : {&first_, &last_}) {
      if (row->return_register != static_cast<uint64_t>(return_register)) return "the return register";
      if (row->is_signal_frame != is_signal_frame) return "whether it is a signal frame";
      if (!IsSameCfa(*row, known)) return "the CFA";
    }
    return HasSameRules(frame) ? nullptr : "a register's rule";
  }

 private:
  bool HasSameRules(Dwarf_Frame* frame) const {
    const RegisterRule* first_rules = first_.rules.data();
    const RegisterRule* last_rules = last_.rules.data();
    for (int number = 0; number < register_count_; ++number) {
      Dwarf_Op storage[3];
      LibdwOperations known;
      if (dwarf_frame_register(frame, number, storage, &known.first, &known.count) != 0) return false;
      if (!IsSameRule(first_rules[number], known) || !IsSameRule(last_rules[number], known)) return false;
    }
    return true;
  }

  const int register_count_;
  const CfiTable& table_;
  CfiRow first_;
  CfiRow last_;
};

class UnwindRules : public testing::TestWithParam<std::tuple<const Arch*, const char*>> {};

TEST_P(UnwindRules, EqualThoseOfLibdw) {
  const auto [arch, name] = GetParam();
  std::string bytes = SystemLibrary(arch, name);
  ASSERT_FALSE(bytes.empty()) << "run install/packages card";
  const MemorySource file(bytes);
  const std::vector<CfiTable> tables = ReadCfiTables(file, ReadElfLayout(file));

  ASSERT_NE(elf_version(EV_CURRENT), EV_NONE);
  const std::shared_ptr<Elf> elf(elf_memory(bytes.data(), bytes.size()), elf_end);
  const std::shared_ptr<Dwarf_CFI> oracle(dwarf_getcfi_elf(elf.get()), dwarf_cfi_end);

  RowComparison comparison(arch, tables.at(0));
  size_t rows = 0;
  for (const CfiTable::Entry& function : tables[0].entries()) {
    uint64_t address = function.start;
    while (address < function.range().end) {
      Dwarf_Frame* frame = nullptr;
      ASSERT_EQ(dwarf_cfi_addrframe(oracle.get(), address, &frame), 0) << std::hex << address;
      const char* difference = comparison.FindDifference(frame, address);
      std::free(frame);
      ASSERT_EQ(difference, nullptr) << "in the row that ends at " << std::hex << address;
      ++rows;
    }
  }
  // On riscv64, much of the C library has no unwind data.
  EXPECT_GT(rows, arch == FindArchByName("riscv64") ? 7000U : 10000U);
}

INSTANTIATE_TEST_SUITE_P(Libraries, UnwindRules,
                         testing::Combine(testing::ValuesIn(AllArchs().begin(), AllArchs().end()),
                                          testing::Values("libc.so.6", "libstdc++.so.6")),
                         [](const auto& test) {
                           return std::get<0>(test.param)->name() +
                                  std::string(test.index % 2 == 0 ? "_libc" : "_libstdcxx");
                         });

}  // namespace
}  // namespace xprof
