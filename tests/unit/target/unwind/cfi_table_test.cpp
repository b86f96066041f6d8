// Tables that are made up, for what compilers seldom write. See cfi_libdw_test.cpp for real ones.
#include "target/unwind/cfi_table.h"

#include <dwarf.h>
#include <gmock/gmock.h>

#include "target/unwind/cfi_sections.h"
#include "target/unwind/unwind_data.h"
#include "tests/unit/target/arch/described_instruction.h"
#include "tests/unit/target/elf/made_elf.h"

namespace xprof {
namespace {

constexpr uint32_t kEhFrameAddress = 0x8000;

std::string WithLength(const std::string& body) {
  return MachineWords({static_cast<uint32_t>(body.size())}) + body;
}

// An .eh_frame whose functions each have the CFA at r7+24.
class MadeEhFrame {
 public:
  void AddCie(const std::string& augmentation, const std::string& data) {
    cie_offset_ = bytes.size();
    const std::string factors_and_return_register = MachineBytes({1, 0x78, 16});
    const std::string sized_data = MachineBytes({static_cast<uint8_t>(data.size())}) + data;
    bytes +=
        WithLength(MachineWords({0}) + '\1' + augmentation + '\0' + factors_and_return_register + sized_data);
  }

  void AddUsualCie() { AddCie("zR", MachineBytes({DW_EH_PE_pcrel | DW_EH_PE_sdata4})); }

  void AddFunction(uint32_t start, uint32_t length, const std::string& data = "") {
    const auto id_offset = static_cast<uint32_t>(bytes.size() + 4);
    const uint32_t start_field_address = kEhFrameAddress + id_offset + 4;
    const std::string head = MachineWords({id_offset - cie_offset_, start - start_field_address, length});
    const std::string sized_data = MachineBytes({static_cast<uint8_t>(data.size())}) + data;
    bytes += WithLength(head + sized_data + MachineBytes({DW_CFA_def_cfa, 7, 24}));
  }

  CfiTable Table() const { return {CfiTable::Flavor::kEhFrame, bytes, kEhFrameAddress, /*word_bytes=*/8}; }

  std::string bytes;

 private:
  uint32_t cie_offset_ = 0;
};

MadeEhFrame EhFrameOfTwoFunctions() {
  MadeEhFrame frame;
  frame.AddUsualCie();
  frame.AddFunction(0x300, 0x10);
  frame.AddFunction(0x100, 0x20);
  return frame;
}

std::vector<uint64_t> StartsOfFunctions(const CfiTable& table) {
  std::vector<uint64_t> starts;
  for (const CfiTable::Entry& entry : table.entries()) starts.push_back(entry.start);
  return starts;
}

int64_t CfaOffsetAt(const CfiTable& table, uint64_t link_address) {
  CfiRow row;
  return table.FindRow(link_address, row) ? row.cfa_offset : -1;
}

TEST(EncodedPointers, HaveTheirSizeSignAndBase) {
  const std::string bytes = MachineBytes({0xaa, 0xfe, 0x7f, 0xff, 0xff, 0, 0, 0, 0x80});
  const auto read = [&](uint8_t encoding, unsigned word_bytes = 8) {
    ByteReader in(bytes);
    in.Skip(1);
    const uint64_t pointer = EncodedPointerReader(bytes.data(), 0x1000, word_bytes).ReadPointer(in, encoding);
    return in.ok() ? pointer : 0;
  };
  EXPECT_EQ(read(DW_EH_PE_absptr), 0x80000000ffff7ffe);
  EXPECT_EQ(read(DW_EH_PE_absptr, /*word_bytes=*/4), 0xffff7ffe);
  EXPECT_EQ(read(DW_EH_PE_udata8, /*word_bytes=*/4), 0x80000000ffff7ffe);
  EXPECT_EQ(read(DW_EH_PE_udata4), 0xffff7ffe);
  EXPECT_EQ(read(DW_EH_PE_sdata4), 0xffffffffffff7ffe);
  EXPECT_EQ(read(DW_EH_PE_udata2), 0x7ffeU);
  EXPECT_EQ(read(DW_EH_PE_sdata2), 0x7ffeU);
  EXPECT_EQ(read(DW_EH_PE_uleb128), 0x3ffeU);
  EXPECT_EQ(read(DW_EH_PE_sleb128), uint64_t{0} - 2);
  EXPECT_EQ(read(DW_EH_PE_pcrel | DW_EH_PE_sleb128), 0x1001U - 2);
  EXPECT_EQ(read(DW_EH_PE_omit), 0U);
}

TEST(CfiTables, FindEachFunctionByAnyOfItsAddresses) {
  const CfiTable table = EhFrameOfTwoFunctions().Table();
  EXPECT_THAT(StartsOfFunctions(table), testing::ElementsAre(0x100, 0x300));
  for (const uint64_t inside : {0x100, 0x11f, 0x300, 0x30f}) EXPECT_EQ(CfaOffsetAt(table, inside), 24);
  for (const uint64_t outside : {0xff, 0x120, 0x310}) EXPECT_EQ(CfaOffsetAt(table, outside), -1);
}

TEST(CfiTables, LeaveOutDiscardedAndEmptyFunctions) {
  MadeEhFrame frame;
  frame.AddUsualCie();
  frame.AddFunction(0, 0x10);
  frame.AddFunction(0x100, 0);
  frame.AddFunction(0x200, 0x10);
  EXPECT_THAT(StartsOfFunctions(frame.Table()), testing::ElementsAre(0x200));
}

TEST(CfiTables, EndAtTheTerminatorOrWhereTheyAreCut) {
  MadeEhFrame terminated = EhFrameOfTwoFunctions();
  terminated.bytes += MachineWords({0});
  terminated.AddFunction(0x500, 0x10);
  EXPECT_THAT(StartsOfFunctions(terminated.Table()), testing::ElementsAre(0x100, 0x300));

  MadeEhFrame cut = EhFrameOfTwoFunctions();
  cut.bytes.pop_back();
  EXPECT_THAT(StartsOfFunctions(cut.Table()), testing::ElementsAre(0x300));
}

TEST(CfiTables, SkipTheDataOfExceptionsAndKnowSignalFrames) {
  MadeEhFrame frame;
  const std::string personality = MachineBytes({DW_EH_PE_udata2, 0xff, 0xff});
  frame.AddCie("zPLRS", personality + MachineBytes({DW_EH_PE_udata2, DW_EH_PE_pcrel | DW_EH_PE_sdata4}));
  frame.AddFunction(0x100, 0x10, "\xff\xff");
  const CfiTable table = frame.Table();
  CfiRow row;
  ASSERT_TRUE(table.FindRow(0x100, row));
  EXPECT_EQ(row.cfa_offset, 24);
  EXPECT_TRUE(row.is_signal_frame);
}

TEST(CfiTables, LoseOnlyTheFunctionsOfACieThatCannotBeRead) {
  MadeEhFrame frame;
  frame.AddCie("eh", "");
  frame.AddFunction(0x100, 0x10, "12345678");
  frame.AddUsualCie();
  frame.AddFunction(0x200, 0x10);
  EXPECT_THAT(StartsOfFunctions(frame.Table()), testing::ElementsAre(0x200));
}

// In version 4, with the 64-bit format of DWARF and 32-bit addresses.
std::string UnusualDebugFrame() {
  const auto record = [](uint64_t id, const std::string& body) {
    return MachineWords({0xffffffff}) + BytesOfStructure(uint64_t{8 + body.size()}) + BytesOfStructure(id) +
           body;
  };
  return record(DW_CIE_ID_64, MachineBytes({4, 0, /*address size*/ 4, /*segment size*/ 0, 1, 0x7c, 14})) +
         record(0, MachineWords({0x100, 0x10}) + MachineBytes({DW_CFA_def_cfa, 13, 40}));
}

TEST(CfiTables, ReadLaterVersionsOfDebugFrameAndNarrowAddresses) {
  const CfiTable table(CfiTable::Flavor::kDebugFrame, UnusualDebugFrame(), /*section_address=*/0,
                       /*word_bytes=*/4);
  CfiRow row;
  ASSERT_TRUE(table.FindRow(0x10f, row));
  EXPECT_EQ(row.cfa_offset, 40);
  EXPECT_EQ(row.return_register, 14U);
}

std::vector<CfiTable> TablesOfFile(const MadeElfFile<>& elf) {
  const MemorySource file(elf.Bytes());
  return ReadCfiTables(file, ReadElfLayout(file));
}

TEST(CfiSections, AFileWithoutSectionHeadersHasItsTableThroughItsSegment) {
  constexpr uint32_t kHeaderAddress = 0x7000;
  MadeElfFile elf;
  const std::string header =
      MachineBytes({1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_omit, DW_EH_PE_omit});
  elf.AddSection("", header + MachineWords({kEhFrameAddress - (kHeaderAddress + 4)}), kHeaderAddress);
  elf.AddSegment(PT_GNU_EH_FRAME);
  EXPECT_TRUE(TablesOfFile(elf).empty()) << "it points to nothing that is loaded";

  elf.AddSection("", EhFrameOfTwoFunctions().bytes, kEhFrameAddress);
  elf.AddSegment(PT_LOAD);
  EXPECT_THAT(StartsOfFunctions(TablesOfFile(elf).at(0)), testing::ElementsAre(0x100, 0x300));
}

TEST(CfiSections, ACompressedTableIsLeftOut) {
  MadeElfFile elf;
  elf.AddSection(".debug_frame", "packed").sh_flags = SHF_COMPRESSED;
  elf.AddSection(".eh_frame", EhFrameOfTwoFunctions().bytes, kEhFrameAddress);
  const std::vector<CfiTable> tables = TablesOfFile(elf);
  ASSERT_EQ(tables.size(), 1U);
  EXPECT_EQ(tables[0].entries().size(), 2U);
}

TEST(CfiSections, AGapLiesBetweenTheNearestFunctionsOfAllTables) {
  MadeEhFrame other;
  other.AddUsualCie();
  other.AddFunction(0x200, 0x10);
  const std::vector<CfiTable> tables = {other.Table(), EhFrameOfTwoFunctions().Table()};
  using testing::FieldsAre;
  EXPECT_THAT(GapAround(tables, 0x50), FieldsAre(0, FieldsAre(0, 0x100)));
  EXPECT_THAT(GapAround(tables, 0x150), FieldsAre(0x100, FieldsAre(0x120, 0x200)));
  EXPECT_THAT(GapAround(tables, 0x250), FieldsAre(0x200, FieldsAre(0x210, 0x300)));
  EXPECT_THAT(GapAround(tables, 0x350), FieldsAre(0x300, FieldsAre(0x310, UINT64_MAX)));
  EXPECT_FALSE(GapAround(tables, 0x205).range.Contains(0x205));
}

}  // namespace
}  // namespace xprof
