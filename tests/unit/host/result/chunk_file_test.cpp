#include "host/result/chunk_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "host/result/chunk_columns.h"
#include "target/format/records.h"
#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

using testing::ElementsAre;

std::string ChunkNumbered(uint32_t sequence, const std::string& payload) {
  return CompressChunk({.sequence = sequence}, ByteReader(payload));
}

struct ChunkFileContents {
  std::vector<std::string> payloads;
  ChunkDamage damage;
};

ChunkFileContents ReadChunkFile(const std::string& bytes) {
  ChunkFileContents contents;
  const auto keep = [&](const ChunkHeader&, ByteReader payload) {
    contents.payloads.push_back(payload.Rest());
  };
  contents.damage = ReadChunks(MemorySource(bytes), keep);
  return contents;
}

// Each sample is in a new function that the last one has called, a millisecond later.
std::string RecordsOfADeepeningStack(uint32_t depth) {
  std::string records;
  for (uint32_t frame = 0; frame < depth; ++frame) {
    const uint32_t stack = kFirstStack + frame;
    AppendRecord(records, FrameRecord{.id = frame, .image = 1, .offset = frame * frame % 4099});
    AppendRecord(records, StacksRecord{.first_id = stack, .parent = stack - 1, .frames = {frame}});
    AppendRecord(records, SampleRecord{.time_step_ns = 1'000'000, .stack = stack, .weight = 1'000'000});
  }
  return records;
}

std::array<ByteReader, kColumnCount> ReadersOf(const Columns& columns) {
  std::array<ByteReader, kColumnCount> readers;
  for (size_t column = 0; column < kColumnCount; ++column) readers[column] = ByteReader(columns[column]);
  return readers;
}

TEST(ChunkFiles, ADamagedChunkCostsOnlyItself) {
  std::string middle = ChunkNumbered(1, "second");
  middle.back() ^= 1;
  const ChunkFileContents read =
      ReadChunkFile(ChunkNumbered(0, "first") + middle + ChunkNumbered(2, "third"));
  EXPECT_THAT(read.payloads, ElementsAre("first", "third"));
  EXPECT_EQ(read.damage.skipped_bytes, middle.size());
  EXPECT_EQ(read.damage.missing_chunks, 1U);
}

// The search reads blocks of 4 KiB, so these lengths put the magic number across a boundary.
TEST(ChunkFiles, AChunkIsFoundAfterAnyLengthOfRubbish) {
  for (size_t length = 4090; length < 4100; ++length) {
    const ChunkFileContents read = ReadChunkFile(std::string(length, 'x') + ChunkNumbered(0, "first"));
    EXPECT_THAT(read.payloads, ElementsAre("first")) << length;
  }
}

TEST(ChunkFiles, ARepeatedChunkIsReadOnce) {
  const ChunkFileContents read = ReadChunkFile(ChunkNumbered(0, "first") + ChunkNumbered(0, "first"));
  EXPECT_THAT(read.payloads, ElementsAre("first"));
  EXPECT_TRUE(read.damage.any());
}

TEST(ChunkFiles, TheFirstFormatIsReadAndANewerOneIsRefused) {
  EXPECT_THAT(ReadChunkFile(SealChunk({.version = 1}, "old")).payloads, ElementsAre("old"));
  const std::string newer = SealChunk({.version = kFormatVersion + 1}, "new");
  EXPECT_EQ(ErrorThrownBy([&] { ReadChunkFile(newer); }).remedy(), "open it with a newer xprof");
}

// A reader refuses a chunk that grows more than a hundredfold.
TEST(ChunkFiles, WhatCompressesTooWellIsStillReadable) {
  const std::string same_letter(100'000, 'x');
  EXPECT_THAT(ReadChunkFile(ChunkNumbered(0, same_letter)).payloads, ElementsAre(same_letter));
}

TEST(ChunkFiles, ColumnsHalveTheSizeOfAStream) {
  const std::string records = RecordsOfADeepeningStack(2000);
  const std::string in_columns = ChunkNumbered(0, records);
  EXPECT_LT(2 * in_columns.size(), CompressChunk({}, ByteReader(records), Codec::kZstd).size());
  EXPECT_THAT(ReadChunkFile(in_columns).payloads, ElementsAre(records));
}

TEST(ChunkColumns, SlicesAndSamplesEachRememberTheirOwnOtherFields) {
  std::string records;
  for (const uint64_t length_ns : {5, 6}) {
    AppendRecord(records, SliceRecord{.time_step_ns = 3, .stack = 2, .length_ns = length_ns, .metric = 1});
    AppendRecord(records, SampleRecord{.time_step_ns = 3, .stack = 2, .weight = 9});
  }
  const Columns columns = SplitIntoColumns(ByteReader(records));
  EXPECT_EQ(columns[0], "\7\5\6\4");
  EXPECT_EQ(columns[1], "");
  EXPECT_EQ(columns[3], "\5\6");
  std::string joined;
  EXPECT_TRUE(JoinColumns(ReadersOf(columns), records.size(), joined));
  EXPECT_EQ(joined, records);
}

// Stored results depend on these bytes. They are worked out from docs/result-format.md.
TEST(ChunkColumns, HoldWhatTheFormatSays) {
  using namespace std::string_literals;
  const std::string first_stack = EncodeRecord(StacksRecord{.first_id = 2, .frames = {0}});
  std::string records = EncodeRecord(FrameRecord{.id = 0, .image = 7, .offset = 9, .is_return = true});
  records += first_stack;
  AppendRecord(records, StacksRecord{.first_id = 3, .parent = 2, .frames = {0, 0}});
  AppendRecord(records, SampleRecord{.time_step_ns = 5000, .stack = 4});
  AppendRecord(records, SampleRecord{.time_step_ns = 4000, .stack = 2});
  AppendRecord(records, SampleRecord{.time_step_ns = 3, .stack = 2});

  const Columns columns = SplitIntoColumns(ByteReader(records));
  EXPECT_THAT(columns, ElementsAre("\2\0\3\5\4\4"s, first_stack, "\7", "\x09", "\2", "\2", "\0\1"s,
                                   "\x14\2\x0d", "\0\3\3"s, testing::_));

  std::string joined;
  EXPECT_FALSE(JoinColumns(ReadersOf(columns), records.size() + 1, joined));
  EXPECT_TRUE(JoinColumns(ReadersOf(columns), records.size(), joined));
  EXPECT_EQ(joined, records);
}

}  // namespace
}  // namespace xprof
