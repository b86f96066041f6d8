#include "target/format/chunk.h"

#include <gtest/gtest.h>
#include <zlib.h>

namespace xprof {
namespace {

bool ChunkOpens(const std::string& bytes) {
  ByteReader in(bytes);
  ChunkHeader header;
  ByteReader payload;
  return OpenChunk(in, header, payload);
}

TEST(SealedChunk, TheChecksumIsZlibsAtEveryLength) {
  std::string bytes;
  for (int length = 0; length < 40; ++length) {
    EXPECT_EQ(Crc32(bytes.data(), bytes.size()),
              crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    bytes += static_cast<char>(37 * length + 200);
  }
}

TEST(SealedChunk, OpensWithItsHeaderAndPayloadAndLeavesWhatFollows) {
  const std::string bytes = SealChunk({.sequence = 3, .epoch = 4}, "records") + "next";
  EXPECT_TRUE(bytes.starts_with("XPCK"));

  ByteReader in(bytes);
  ChunkHeader header;
  ByteReader payload;
  ASSERT_TRUE(OpenChunk(in, header, payload));
  EXPECT_EQ(header.sequence, 3U);
  EXPECT_EQ(header.epoch, 4U);
  EXPECT_EQ(header.raw_size, 7U);
  EXPECT_EQ(payload.Rest(), "records");
  EXPECT_EQ(in.Rest(), "next");
}

TEST(SealedChunk, AnyChangedByteAndAnyCutIsNoticed) {
  const std::string sealed = SealChunk({}, "records");
  for (size_t place = 0; place < sealed.size(); ++place) {
    std::string changed = sealed;
    changed[place] ^= 1;
    EXPECT_FALSE(ChunkOpens(changed)) << place;
    EXPECT_FALSE(ChunkOpens(sealed.substr(0, place))) << place;
  }
}

TEST(SealedChunk, MayNotClaimToUnpackToMoreThanTheLimit) {
  EXPECT_TRUE(ChunkOpens(SealChunk({.codec = Codec::kZstd, .raw_size = kMaxChunkBytes}, "packed")));
  EXPECT_FALSE(ChunkOpens(SealChunk({.codec = Codec::kZstd, .raw_size = kMaxChunkBytes + 1}, "packed")));
}

}  // namespace
}  // namespace xprof
