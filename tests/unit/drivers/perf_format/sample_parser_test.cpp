#include "drivers/perf_format/sample_parser.h"

#include <gmock/gmock.h>

#include "drivers/perf_format/sampled_registers.h"
#include "drivers/perf_format/task_records.h"
#include "tests/unit/drivers/recording_sink.h"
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
  values.reserve(count);
  for (size_t index = 0; index < count; ++index) values.push_back(100 + index);
  return BytesOfWords(values);
}

class SampleParsing : public testing::Test {
 protected:
  // `tail` is what follows the common fields.
  bool Parse(const Arch& arch, uint64_t sample_type, uint16_t misc, const std::string& tail) {
    record_ = MakeRingRecord(perf::kRecordSample, misc, "", kSampledTask, /*time=*/5);
    record_.body += tail;
    const SampleParser parser(arch, sample_type);
    return parser.Parse(record_.header, parser.Trim(ByteReader(record_.body), SIZE_MAX).body, sample_);
  }

  RingRecord record_;
  RingSample sample_;
  CapturedStack& stack_ = sample_.sample.stack;
};

TEST_F(SampleParsing, WithoutAChainTheAddressIsTheOnlyFrame) {
  ASSERT_TRUE(Parse(x86_64::kArch, kCommonSampleFields, 0, ""));
  EXPECT_EQ(sample_.sample.task.tid, 21U);
  EXPECT_THAT(stack_.user_chain, ElementsAre(0x1234));
  EXPECT_EQ(stack_.chain_end, StackEnd::kNotCollected);
}

TEST_F(SampleParsing, AChainIsSplitAtItsMarkersAndGuestsAreLeftOut) {
  const auto guest = static_cast<uint64_t>(-2176);
  const std::string chain = BytesOfWords({8, perf::kContextKernel, 1, 2, guest, 9, perf::kContextUser, 3, 0});
  ASSERT_TRUE(Parse(x86_64::kArch, kWithChain, perf::kMiscKernel, chain));
  EXPECT_THAT(stack_.kernel_chain, ElementsAre(1, 2));
  EXPECT_THAT(stack_.user_chain, ElementsAre(3));
  EXPECT_EQ(stack_.chain_end, StackEnd::kFramePointers);
}

TEST_F(SampleParsing, AKernelThreadHasNoUserState) {
  ASSERT_TRUE(Parse(x86_64::kArch, kWithCopy, perf::kMiscKernel, BytesOfWords({0, 0, 0})));
  EXPECT_THAT(stack_.kernel_chain, ElementsAre(0x1234));
  EXPECT_THAT(stack_.user_chain, IsEmpty());
  EXPECT_EQ(stack_.registers, nullptr);
  EXPECT_EQ(stack_.chain_end, StackEnd::kKernelOnly);
}

TEST_F(SampleParsing, TheStackCopyStartsAtTheStackPointerAndEndsWhereTheKernelStopped) {
  // The order is ax bx cx dx si di bp sp ip, and r8 to r15.
  const std::string tail =
      BytesOfWords({0, perf::kRegsAbi64}) + NumberedRegisters(17) + BytesOfWords({24, 71, 72, 73, 16});
  ASSERT_TRUE(Parse(x86_64::kArch, kWithCopy, 0, tail));
  EXPECT_EQ(stack_.registers->pc, 108U);
  EXPECT_EQ(stack_.registers->values[3], 101U);  // DWARF's number for rbx.
  EXPECT_EQ(stack_.registers->values[15], 116U);
  uint64_t word = 0;
  ASSERT_TRUE(stack_.memory->Read(107 + 8, word));
  EXPECT_EQ(word, 72U);
  EXPECT_FALSE(stack_.memory->Read(107 + 16, word));
}

TEST_F(SampleParsing, Arm64RegistersComeInDwarfOrder) {
  const std::string tail = BytesOfWords({0, perf::kRegsAbi64}) + NumberedRegisters(33) + BytesOfWords({0});
  ASSERT_TRUE(Parse(aarch64::kArch, kWithCopy, 0, tail));
  EXPECT_EQ(stack_.registers->values[30], 130U);
  EXPECT_EQ(stack_.registers->pc, 132U);
}

TEST(SampledRegisters, TheVectorLengthIsKeptApartAndNotCarriedOverToTheNextSample) {
  constexpr uint64_t kSp = uint64_t{1} << 31;
  constexpr uint64_t kVg = uint64_t{1} << 46;  // PERF_REG_ARM64_VG
  const std::string values = BytesOfWords({0x7000, 4});
  Registers registers;
  ReadSampledRegisters(aarch64::kArch, kSp | kVg, ByteReader(values), registers);
  EXPECT_EQ(registers.known, kSp);
  EXPECT_EQ(registers.vector_granules, 4U);
  ReadSampledRegisters(aarch64::kArch, kSp, ByteReader(values), registers);
  EXPECT_EQ(registers.vector_granules, 0U);
}

TEST_F(SampleParsing, A32BitProcessIsNotUnwound) {
  const std::string tail = BytesOfWords({0, perf::kRegsAbi32}) + NumberedRegisters(17) + BytesOfWords({0});
  ASSERT_TRUE(Parse(x86_64::kArch, kWithCopy, 0, tail));
  EXPECT_TRUE(sample_.is_of_32_bit_code);
  EXPECT_EQ(stack_.registers, nullptr);
  EXPECT_EQ(stack_.chain_end, StackEnd::kNoUnwindInfo);
}

TEST_F(SampleParsing, AChainLongerThanItsRecordIsRefused) {
  EXPECT_FALSE(Parse(x86_64::kArch, kWithChain, 0, BytesOfWords({3, perf::kContextUser, 1})));
}

TEST(TaskRecordParsing, EveryKindOfRecordHasItsTime) {
  for (const RingRecord& record : {MakeRingRecord(perf::kRecordSample, 0, "", kSampledTask, 77),
                                   SwitchIn(kSampledTask, 77), ExecRecord(20, 77)}) {
    EXPECT_EQ(RecordTime(record.header, ByteReader(record.body)), 77U) << record.header.type;
  }
}

TEST(TaskRecordParsing, ANameIsAnExecIfMarkedSoOrElseIfItIsTheMainThreads) {
  RecordingSink sink;
  const auto deliver = [&](TaskId task, uint16_t misc, bool execs_are_marked) {
    const RingRecord record =
        MakeRingRecord(perf::kRecordComm, misc, BytesOfValue(task) + BytesOfValue("ls"), task, 1);
    DeliverTaskRecord(record.header, ByteReader(record.body), 1, execs_are_marked, sink);
  };
  deliver({20, 20}, perf::kMiscCommExec, /*execs_are_marked=*/true);
  deliver({20, 20}, 0, /*execs_are_marked=*/true);
  deliver({20, 20}, 0, /*execs_are_marked=*/false);
  deliver({20, 21}, 0, /*execs_are_marked=*/false);
  EXPECT_THAT(sink.task_changes,
              ElementsAre("exec 20 ls", "rename 20/20 ls", "exec? 20 ls", "rename 20/21 ls"));
}

TEST(TaskRecordParsing, ForksAndExitsNameBothTasks) {
  RecordingSink sink;
  const uint32_t ids[] = {/*pid=*/1, /*ppid=*/2, /*tid=*/3, /*ptid=*/4};
  for (const uint32_t type : {perf::kRecordFork, perf::kRecordExit, perf::kRecordThrottle}) {
    const RingRecord record = MakeRingRecord(type, 0, BytesOfValue(ids) + BytesOfWords({9}), {}, 9);
    DeliverTaskRecord(record.header, ByteReader(record.body), 9, /*execs_are_marked=*/true, sink);
  }
  EXPECT_THAT(sink.task_changes, ElementsAre("fork 2/4 1/3", "exit 1/3"));
}

TEST(TaskRecordParsing, AMappingHasABuildIdOnlyIfItSaysSo) {
  const std::string body =
      std::string(32, 0) + std::string("\3\0\0\0", 4) + "abcdefghijklmnopqrst" + std::string(16, 0);
  EXPECT_EQ(BuildIdOfMapping({perf::kRecordMmap2, perf::kMiscMmapBuildId}, ByteReader(body)), "abc");
  EXPECT_EQ(BuildIdOfMapping({perf::kRecordMmap2, 0}, ByteReader(body)), "");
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
