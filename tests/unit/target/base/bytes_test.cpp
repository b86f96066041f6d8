#include "target/base/bytes.h"

#include <gtest/gtest.h>

#include <string>

namespace xprof {
namespace {

std::string VarintBytes(uint64_t value) {
  std::string bytes;
  AppendVarint(bytes, value);
  return bytes;
}

int64_t SignedValueOf(const std::string& bytes) { return ByteReader(bytes).SignedLeb128(); }

TEST(Leb128, UnsignedValuesTakeSevenBitsToAByte) {
  EXPECT_EQ(ToHex(VarintBytes(127)), "7f");
  EXPECT_EQ(ToHex(VarintBytes(128)), "8001");
  EXPECT_EQ(ToHex(VarintBytes(12857)), "b964");
  const std::string largest = VarintBytes(UINT64_MAX);
  EXPECT_EQ(ByteReader(largest).Varint(), UINT64_MAX);
}

TEST(Leb128, SignedValuesExtendTheirTopBit) {
  EXPECT_EQ(SignedValueOf("\x02"), 2);
  EXPECT_EQ(SignedValueOf("\x7e"), -2);
  EXPECT_EQ(SignedValueOf(std::string("\xff\x00", 2)), 127);
  EXPECT_EQ(SignedValueOf("\x80\x7f"), -128);
}

TEST(Leb128, ANumberWithoutAnEndFails) {
  for (const std::string& bytes : {std::string("\x80"), std::string(10, '\x80') + '\1'}) {
    ByteReader reader(bytes);
    EXPECT_EQ(reader.Varint(), 0u);
    EXPECT_FALSE(reader.ok());
  }
}

TEST(ByteReaderBounds, AReadPastTheEndGivesZeroAndSpoilsAllLaterOnes) {
  const std::string bytes = "\1\2\3";
  ByteReader reader(bytes);
  EXPECT_EQ(reader.Fixed<uint16_t>(), 0x0201);
  EXPECT_EQ(reader.Fixed<uint16_t>(), 0);
  EXPECT_EQ(reader.Fixed<uint8_t>(), 0);
  EXPECT_FALSE(reader.ok());
}

TEST(ByteReaderBounds, APartThatIsTooLongSpoilsBothReadersAndAllLaterParts) {
  const std::string bytes = "abcde";
  ByteReader reader(bytes);
  const ByteReader fitting = reader.Take(2);
  EXPECT_TRUE(fitting.ok());
  EXPECT_EQ(fitting.Rest(), "ab");
  EXPECT_EQ(reader.Rest(), "cde");

  const ByteReader too_long = reader.Take(4);
  EXPECT_FALSE(too_long.ok());
  EXPECT_TRUE(too_long.empty());
  EXPECT_FALSE(reader.ok());
  EXPECT_TRUE(reader.empty());
  EXPECT_FALSE(reader.Take(0).ok());
}

TEST(ByteReaderBounds, TextNeedsItsZeroByte) {
  const std::string bytes("one\0two", 7);
  ByteReader reader(bytes);
  EXPECT_EQ(reader.CString(), "one");
  EXPECT_EQ(reader.CString(), "");
  EXPECT_FALSE(reader.ok());
}

}  // namespace
}  // namespace xprof
