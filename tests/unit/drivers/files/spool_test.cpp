#include "drivers/files/spool.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <vector>

namespace xprof {
namespace {

TEST(Spool, ACopyTakesWholePagesUntilItIsDestroyed) {
  const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  Spool spool(3 * page_bytes);
  auto first = spool.Copy(MemorySource("first"));
  const std::string long_text(page_bytes + 1, 's');
  const auto second = spool.Copy(MemorySource(long_text));
  EXPECT_FALSE(spool.HasRoomFor(1));
  EXPECT_EQ(spool.Copy(MemorySource("third")), nullptr);

  first.reset();
  const auto third = spool.Copy(MemorySource("third"));
  ASSERT_NE(third, nullptr);
  EXPECT_EQ(third->Read(0, 5), "third");
  EXPECT_EQ(second->Read(0, long_text.size()), long_text);
}

TEST(Spool, CopiesNeverOverlap) {
  Spool spool(1 << 20);
  std::vector<std::shared_ptr<const ByteSource>> copies;
  for (const char* text : {"a", "b", "c", "d"}) copies.push_back(spool.Copy(MemorySource(text)));
  std::string texts;
  for (const auto& copy : copies) texts += copy->Read(0, 1);
  EXPECT_EQ(texts, "abcd");
}

TEST(Spool, ACopyThatFailsGivesItsRoomBack) {
  constexpr uint64_t kCapacityBytes = 1 << 16;
  Spool spool(kCapacityBytes);
  const MemorySource too_short("abc");
  EXPECT_EQ(spool.Copy(SliceSource(too_short, 0, 100)), nullptr);
  EXPECT_TRUE(spool.HasRoomFor(kCapacityBytes));
}

}  // namespace
}  // namespace xprof
