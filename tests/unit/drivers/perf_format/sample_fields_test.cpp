#include "drivers/perf_format/sample_fields.h"

#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

constexpr perf::RecordHeader kSampleHeader{PERF_RECORD_SAMPLE, 0, 0};
constexpr perf::RecordHeader kExitHeader{PERF_RECORD_EXIT, 0, 0};

perf::Attr AttrWithEveryField() {
  perf::Attr attr;
  attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                     PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                     PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID | PERF_FORMAT_LOST;
  attr.branch_sample_type = perf::kBranchSampleCounters | uint64_t{PERF_SAMPLE_BRANCH_HW_INDEX};
  attr.sample_regs_user = 0b1010;
  attr.flags = perf::kSampleIdAll;
  return attr;
}

std::string SampleWithEveryField() {
  std::string body = BytesOfWords({/*identifier=*/1, /*ip=*/2}) + BytesOfValue(TaskId{3, 4});
  body += BytesOfWords({/*time=*/5, /*addr=*/6, /*id=*/1, /*stream_id=*/7, /*cpu=*/8, /*period=*/9});
  body += BytesOfWords({/*nr=*/2, /*time_enabled=*/10, 11, 12, /*lost=*/0, 13, 14, /*lost=*/0});
  body += BytesOfWords({/*nr=*/1, 15});
  body += BytesOfValue(uint32_t{4}) + "data";
  body += BytesOfWords({/*nr=*/1, /*hw_idx=*/0, /*from=*/16, /*to=*/17, /*flags=*/0, /*counters=*/0});
  body += BytesOfWords({PERF_SAMPLE_REGS_ABI_64, 18, 19});
  body += BytesOfWords({/*size=*/16, 20, 21, /*dyn_size=*/8});
  return body;
}

TEST(SampleFields, AreFoundInTheFullestLayout) {
  const std::string body = SampleWithEveryField();
  SampleFields fields;
  ASSERT_TRUE(ReadSampleFields(AttrWithEveryField(), ByteReader(body), fields));
  EXPECT_THAT(
      (std::vector<uint64_t>{fields.id, fields.ip, fields.task.tid, fields.time, fields.cpu, fields.period}),
      testing::ElementsAre(1, 2, 4, 5, 8, 9));
  EXPECT_EQ(fields.callchain.Rest(), BytesOfWords({15}));
  EXPECT_EQ(fields.raw_data.Rest(), "data");
  EXPECT_EQ(fields.branches.Rest(), BytesOfWords({16, 17, 0}));
  EXPECT_EQ(fields.registers.Rest(), BytesOfWords({18, 19}));
  EXPECT_EQ(fields.stack.Rest(), BytesOfWords({20}));

  const std::vector<CounterValue> counters =
      ReadCounterValues(AttrWithEveryField().read_format, fields.read_values);
  ASSERT_EQ(counters.size(), 2U);
  EXPECT_EQ(counters[1].value, 13U);
  EXPECT_EQ(counters[1].id, 14U);
}

TEST(SampleFields, ASampleThatIsCutAnywhereIsRefused) {
  const std::string body = SampleWithEveryField();
  for (size_t size = 0; size < body.size(); ++size) {
    SampleFields fields;
    EXPECT_FALSE(ReadSampleFields(AttrWithEveryField(), ByteReader(body.data(), size), fields)) << size;
  }
}

TEST(SampleFields, ACountWhoseSizeWrapsRoundIsRefused) {
  const std::string body = BytesOfWords({(uint64_t{1} << 61) + 1, 15});
  SampleFields fields;
  EXPECT_FALSE(ReadSampleFields({.sample_type = PERF_SAMPLE_CALLCHAIN}, ByteReader(body), fields));
}

TEST(SampleFields, ALoneCounterHasItsValueBeforeItsTimes) {
  const perf::Attr attr{.period = 99,
                        .sample_type = PERF_SAMPLE_READ,
                        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID};
  const std::string body = BytesOfWords({/*value=*/1, /*time_running=*/2, /*id=*/3});
  SampleFields fields;
  ASSERT_TRUE(ReadSampleFields(attr, ByteReader(body), fields));
  const std::vector<CounterValue> counters = ReadCounterValues(attr.read_format, fields.read_values);
  ASSERT_EQ(counters.size(), 1U);
  EXPECT_EQ(counters[0].value, 1U);
  EXPECT_EQ(counters[0].id, 3U);
  EXPECT_EQ(fields.period, 99U);
}

TEST(SampleFields, TimeAndIdAreAtTheStartOfASampleAndTheEndOfOtherRecords) {
  const perf::Attr attr = AttrWithEveryField();
  const std::string sample = SampleWithEveryField();
  EXPECT_EQ(ReadRecordTime(attr, kSampleHeader, ByteReader(sample)), 5U);
  EXPECT_EQ(ReadEventId(attr.sample_type, kSampleHeader, ByteReader(sample)), 1U);

  const std::string other = BytesOfWords({0, 0, /*time=*/5, /*id=*/1, /*stream_id=*/7, /*cpu=*/8, 1});
  EXPECT_EQ(ReadRecordTime(attr, kExitHeader, ByteReader(other)), 5U);
  EXPECT_EQ(ReadEventId(attr.sample_type, kExitHeader, ByteReader(other)), 1U);
  EXPECT_EQ(ReadRecordTime({.sample_type = attr.sample_type}, kExitHeader, ByteReader(other)), 0U);

  const std::string plain = BytesOfWords({/*ip=*/2, /*addr=*/6, /*id=*/3});
  EXPECT_EQ(ReadEventId(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID, kSampleHeader, ByteReader(plain)),
            3U);
}

}  // namespace
}  // namespace xprof
