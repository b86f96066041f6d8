#include "target/format/fields.h"

#include <gmock/gmock.h>

#include "target/format/records.h"

namespace xprof {
namespace {

using namespace std::string_literals;

TEST(RecordCodec, ARecordIsItsTypeItsLengthAndItsFields) {
  const FrameRecord frame{.id = 1, .image = 2, .offset = 300, .is_return = true};
  EXPECT_EQ(EncodeRecord(frame), "\x08\x05\x01\x02\xac\x02\x01");
}

TEST(RecordCodec, ListsHaveACountAndTextsAndStructsALength) {
  const LabelsRecord labels{.id = 7, .labels = {{"k", "vw"}}};
  EXPECT_EQ(EncodeRecord(labels), "\x0a\x09\x07\x01\x05\x01k\x02vw\x00"s);
}

TEST(RecordCodec, SmallSignedNumbersAreShortAndAllComeBack) {
  EXPECT_EQ(ZigzagEncode(-1), 1U);
  EXPECT_EQ(ZigzagEncode(1), 2U);
  EXPECT_EQ(ZigzagEncode(INT64_MIN), UINT64_MAX);
  for (const int64_t value : {INT64_MIN, int64_t{-64}, int64_t{0}, int64_t{64}, INT64_MAX}) {
    CounterRecord read;
    ASSERT_TRUE(DecodeRecord(EncodeRecord(CounterRecord{.value = value}), read));
    EXPECT_EQ(read.value, value);
  }
}

// Stored results depend on this order, so the bytes are spelled out.
TEST(RecordCodec, TheRecordsOfTheTimelineKeepTheirLayout) {
  const SliceRecord slice{.time_step_ns = -1,
                          .stack = 2,
                          .length_ns = 3,
                          .thread = 4,
                          .cpu = 5,
                          .metric = 6,
                          .end = StackEnd::kNotCollected,
                          .labels = 8,
                          .track = 9,
                          .bytes = 10,
                          .since_cause_ns = 11};
  EXPECT_EQ(EncodeRecord(slice), "\x17\x0b\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b");

  const CounterRecord counter{.time_step_ns = 1, .track = 3, .metric = 4, .value = -3};
  EXPECT_EQ(EncodeRecord(counter), "\x18\x04\x02\x03\x04\x05");

  const TrackRecord track{.id = 1,
                          .kind = TrackKind::kQueue,
                          .parent = 3,
                          .name = "q",
                          .pid = 4,
                          .device = {.uuid = "u", .bus_address = "p", .tile = 1, .index = 5, .platform = 6}};
  EXPECT_EQ(EncodeRecord(track), "\x16\x0e\x01\x02\x03\x01q\x04\x07\x01u\x01p\x02\x05\x06");
}

TEST(RecordCodec, MissingFieldsKeepTheirDefaults) {
  ProcessRecord process;
  ASSERT_TRUE(DecodeRecord("\x05\x02\x01\x2a"s, process));
  EXPECT_EQ(process.pid, 42U);
  EXPECT_EQ(process.rank, -1);
}

TEST(RecordCodec, FieldsOfALaterVersionAreIgnored) {
  ClockRecord clock;
  ASSERT_TRUE(DecodeRecord("\x02\x04\x01\x02\xff\xff"s, clock));
  EXPECT_EQ(clock.unix_ns, 2U);
}

TEST(RecordCodec, ARecordOfAnotherTypeIsNotDecoded) {
  ClockRecord clock;
  EXPECT_FALSE(DecodeRecord(EncodeRecord(PauseRecord{}), clock));
}

TEST(RecordCodec, ANumberThatDoesNotFitItsFieldIsMalformed) {
  FrameRecord frame;
  EXPECT_TRUE(DecodeRecord("\x08\x05\xff\xff\xff\xff\x0f"s, frame));
  EXPECT_FALSE(DecodeRecord("\x08\x05\x80\x80\x80\x80\x10"s, frame));
}

TEST(RecordCodec, AListLongerThanItsRecordIsRefusedBeforeItIsMade) {
  StacksRecord stacks;
  EXPECT_FALSE(DecodeRecord("\x09\x04\x02\x00\x7f\x01"s, stacks));
  EXPECT_THAT(stacks.frames, testing::IsEmpty());
}

TEST(RecordCodec, AMalformedNestedStructSpoilsItsRecord) {
  LabelsRecord labels;
  EXPECT_FALSE(DecodeRecord("\x0a\x05\x07\x01\x02\x09k"s, labels));
}

TEST(RecordCodec, TheEndOfTheInputDiffersFromARecordThatIsCutShort) {
  const std::string whole = EncodeRecord(ClockRecord{.time_ns = 1, .unix_ns = 2});
  RecordView view;
  ByteReader in(whole);
  EXPECT_TRUE(NextRecord(in, view));
  EXPECT_FALSE(NextRecord(in, view));
  EXPECT_TRUE(in.ok());

  ByteReader cut(whole.data(), whole.size() - 1);
  EXPECT_FALSE(NextRecord(cut, view));
  EXPECT_FALSE(cut.ok());
}

}  // namespace
}  // namespace xprof
