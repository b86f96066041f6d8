#include "drivers/perf/attached_families.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "target/base/posix.h"
#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

class AttachedFamiliesTest : public ::testing::Test {
 protected:
  static constexpr uint32_t kParent = 1;  // That of every LifeRecord.
  static constexpr uint64_t kAttachTime = kSecond;
  static constexpr uint64_t kLater = 2 * kSecond;

  AttachedFamiliesTest() { families_.Add({kParent, kParent}, {.first = 1, .last = 3}, kAttachTime); }

  static RingRecord Fork(uint32_t pid, uint64_t time) {
    return LifeRecord(perf::kRecordFork, {pid, pid}, time);
  }
  static RingRecord Exit(uint32_t pid, uint64_t time) {
    return LifeRecord(perf::kRecordExit, {pid, pid}, time);
  }

  void Drain(const std::vector<RingRecord>& records) {
    for (const RingRecord& record : records) families_.OnTaskRecord(record.header, ByteReader(record.body));
    families_.EndPass();
    families_.EndPass();
  }
  static std::vector<size_t> FirstOrigins(const std::vector<OriginRange>& ranges) {
    std::vector<size_t> origins;
    origins.reserve(ranges.size());
    for (const OriginRange& range : ranges) origins.push_back(range.first);
    return origins;
  }
  bool HasEvents(uint32_t pid) { return families_.NoteActivity(pid, kLater); }

  AttachedFamilies families_;
};

TEST_F(AttachedFamiliesTest, TheEventsStayOpenForAnOrphan) {
  Drain({Exit(kParent, kLater + 1), Fork(20, kLater)});
  EXPECT_TRUE(HasEvents(20));
  EXPECT_FALSE(HasEvents(kParent));
  EXPECT_TRUE(families_.TakeEnded().empty());

  Drain({Exit(20, kLater + 2)});
  EXPECT_THAT(FirstOrigins(families_.TakeEnded()), ::testing::ElementsAre(1));
  EXPECT_TRUE(families_.empty());
}

TEST_F(AttachedFamiliesTest, TheEndOfAnotherThreadEndsNothing) {
  Drain({LifeRecord(perf::kRecordExit, {kParent, 5}, kLater)});
  EXPECT_TRUE(HasEvents(kParent));
}

TEST_F(AttachedFamiliesTest, AForkThatMayHaveBegunBeforeTheAttachingMustProveItself) {
  Drain({Fork(20, kAttachTime + 1), Fork(21, kAttachTime + 2)});
  EXPECT_FALSE(HasEvents(20));
  EXPECT_TRUE(HasEvents(21));
  Drain({ExecRecord(20, kAttachTime + 3)});
  EXPECT_TRUE(HasEvents(20));
}

TEST_F(AttachedFamiliesTest, RecordsFromBeforeAnAttachingDoNotUndoIt) {
  families_.Add({20, 20}, {.first = 4, .last = 4}, kLater);
  Drain({Fork(20, kLater - 2), Exit(20, kLater - 1), Exit(kParent, kLater)});
  EXPECT_TRUE(HasEvents(20));
  EXPECT_THAT(FirstOrigins(families_.TakeEnded()), ::testing::ElementsAre(1));
}

TEST_F(AttachedFamiliesTest, OnlyAnIdleFamilyGivesWay) {
  families_.Add({20, 20}, {.first = 4, .last = 4}, kAttachTime + 1);
  ASSERT_TRUE(families_.NoteActivity(kParent, kLater));
  EXPECT_THAT(FirstOrigins(families_.TakeOneIdleSince(kLater)), ::testing::ElementsAre(4));
  EXPECT_TRUE(families_.TakeOneIdleSince(kLater).empty());
  EXPECT_FALSE(HasEvents(20));
}

}  // namespace
}  // namespace xprof
