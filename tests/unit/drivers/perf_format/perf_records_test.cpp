#include "drivers/perf_format/perf_records.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr TaskId kSampledTask{20, 21};
constexpr uint64_t kWithChain = kCommonSampleFields | perf::kSampleCallchain;
constexpr uint64_t kWithCopy = kWithChain | perf::kSampleRegsUser | perf::kSampleStackUser;

// The n-th register that the kernel writes has the value 100 + n.
std::string NumberedRegisters(size_t count) {
  std::vector<uint64_t> values;
  for (size_t index = 0; index < count; ++index) values.push_back(100 + index);
  return BytesOfWords(values);
}

class SampleParsing : public testing::Test {
 protected:
  // `tail` is what follows the common fields.
  bool Parse(Architecture architecture, uint64_t sample_type, uint16_t misc, const std::string& tail) {
    record_ = MakeRingRecord(perf::kRecordSample, misc, "", kSampledTask, /*time=*/5);
    record_.body.replace(0, sizeof(uint64_t), BytesOfWords({0x1234}));
    record_.body += tail;
    const SampleParser parser(architecture, sample_type);
    bool was_cut = false;
    return parser.Parse(record_.header, parser.Trim(ByteReader(record_.body), SIZE_MAX, was_cut), sample_);
  }

  RingRecord record_;
  ParsedSample sample_;
};

TEST_F(SampleParsing, WithoutAChainTheAddressIsTheOnlyFrame) {
  ASSERT_TRUE(Parse(Architecture::kX86_64, kCommonSampleFields, 0, ""));
  EXPECT_EQ(sample_.raw.task.tid, 21U);
  EXPECT_THAT(sample_.raw.user_chain, ElementsAre(0x1234));
  EXPECT_EQ(sample_.raw.chain_end, StackEnd::kNotCollected);
}

TEST_F(SampleParsing, AChainIsSplitAtItsMarkersAndGuestsAreLeftOut) {
  const auto guest = static_cast<uint64_t>(-2176);
  const std::string chain = BytesOfWords({8, perf::kContextKernel, 1, 2, guest, 9, perf::kContextUser, 3, 0});
  ASSERT_TRUE(Parse(Architecture::kX86_64, kWithChain, perf::kMiscKernel, chain));
  EXPECT_THAT(sample_.raw.kernel_chain, ElementsAre(1, 2));
  EXPECT_THAT(sample_.raw.user_chain, ElementsAre(3));
  EXPECT_EQ(sample_.raw.chain_end, StackEnd::kFramePointers);
}

TEST_F(SampleParsing, AKernelThreadHasNoUserState) {
  ASSERT_TRUE(Parse(Architecture::kX86_64, kWithCopy, perf::kMiscKernel, BytesOfWords({0, 0, 0})));
  EXPECT_THAT(sample_.raw.kernel_chain, ElementsAre(0x1234));
  EXPECT_THAT(sample_.raw.user_chain, IsEmpty());
  EXPECT_EQ(sample_.raw.registers, nullptr);
  EXPECT_EQ(sample_.raw.chain_end, StackEnd::kKernelOnly);
}

TEST_F(SampleParsing, TheStackCopyStartsAtTheStackPointerAndEndsWhereTheKernelStopped) {
  // The order is ax bx cx dx si di bp sp ip, and r8 to r15.
  const std::string tail =
      BytesOfWords({0, perf::kRegsAbi64}) + NumberedRegisters(17) + BytesOfWords({24, 71, 72, 73, 16});
  ASSERT_TRUE(Parse(Architecture::kX86_64, kWithCopy, 0, tail));
  EXPECT_EQ(sample_.raw.registers->pc, 108U);
  EXPECT_EQ(sample_.raw.registers->values[3], 101U);  // DWARF's number for rbx.
  EXPECT_EQ(sample_.raw.registers->values[15], 116U);
  uint64_t word = 0;
  ASSERT_TRUE(sample_.raw.memory->Read(107 + 8, word));
  EXPECT_EQ(word, 72U);
  EXPECT_FALSE(sample_.raw.memory->Read(107 + 16, word));
}

TEST_F(SampleParsing, Arm64RegistersComeInDwarfOrder) {
  const std::string tail = BytesOfWords({0, perf::kRegsAbi64}) + NumberedRegisters(33) + BytesOfWords({0});
  ASSERT_TRUE(Parse(Architecture::kAarch64, kWithCopy, 0, tail));
  EXPECT_EQ(sample_.raw.registers->values[30], 130U);
  EXPECT_EQ(sample_.raw.registers->pc, 132U);
}

TEST_F(SampleParsing, A32BitProcessIsNotUnwound) {
  const std::string tail = BytesOfWords({0, perf::kRegsAbi32}) + NumberedRegisters(17) + BytesOfWords({0});
  ASSERT_TRUE(Parse(Architecture::kX86_64, kWithCopy, 0, tail));
  EXPECT_TRUE(sample_.is_of_32_bit_code);
  EXPECT_EQ(sample_.raw.registers, nullptr);
  EXPECT_EQ(sample_.raw.chain_end, StackEnd::kNoUnwindInfo);
}

TEST_F(SampleParsing, AChainLongerThanItsRecordIsRefused) {
  EXPECT_FALSE(Parse(Architecture::kX86_64, kWithChain, 0, BytesOfWords({3, perf::kContextUser, 1})));
}

TEST(TaskRecordParsing, EveryKindOfRecordHasItsTime) {
  for (const RingRecord& record : {MakeRingRecord(perf::kRecordSample, 0, "", kSampledTask, 77),
                                   SwitchIn(kSampledTask, 77), ExecRecord(20, 77)}) {
    EXPECT_EQ(RecordTime(record.header, ByteReader(record.body)), 77U) << record.header.type;
  }
}

TEST(TaskRecordParsing, BothKindsOfMappingAreRead) {
  const std::string start = BytesOfValue(kSampledTask) + BytesOfWords({0x1000, 0x200, 0x3000});
  const std::string file = BytesOfWords({/*device=*/1, /*inode=*/42, /*generation=*/3, /*prot and flags=*/5});
  for (const bool is_mmap2 : {false, true}) {
    const RingRecord record = MakeRingRecord(is_mmap2 ? perf::kRecordMmap2 : perf::kRecordMmap, 0,
                                             start + (is_mmap2 ? file : "") + BytesOfValue("/bin/sh"), {}, 1);
    TaskId task;
    Mapping mapping;
    ASSERT_TRUE(ParseMapping(record.header, ByteReader(record.body), task, mapping));
    EXPECT_EQ(task.tid, 21U);
    EXPECT_EQ(mapping.end, 0x1200U);
    EXPECT_EQ(mapping.file_offset, 0x3000U);
    EXPECT_EQ(mapping.inode, is_mmap2 ? 42U : 0U);
    EXPECT_EQ(mapping.path, "/bin/sh");
    EXPECT_FALSE(ParseMapping(record.header, ByteReader(start), task, mapping));
  }
}

}  // namespace
}  // namespace xprof
