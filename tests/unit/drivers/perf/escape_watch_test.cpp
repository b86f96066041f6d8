#include "drivers/perf/escape_watch.h"

#include <gmock/gmock.h>

#include "target/base/posix.h"
#include "tests/unit/drivers/recording_sink.h"
#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class ScriptedProcesses final : public ProcessView {
 public:
  bool DescribeEscape(uint32_t pid, GapRecord& gap) override {
    gap = {GapCause::kGainsRights, "program " + std::to_string(pid)};
    return VisibilityOf(pid) != Visibility::kGone;
  }
  Visibility VisibilityOf(uint32_t pid) override {
    return visibilities.count(pid) != 0 ? visibilities[pid] : Visibility::kGone;
  }
  std::vector<uint32_t> ChildrenOf(uint32_t pid) override { return children[pid]; }

  std::map<uint32_t, Visibility> visibilities;
  std::map<uint32_t, std::vector<uint32_t>> children;
};

class Escapes : public testing::Test {
 protected:
  using Visibility = ProcessView::Visibility;
  static constexpr uint32_t kPid = 7;

  std::vector<uint32_t> Pass(const std::vector<RingRecord>& records = {}) {
    for (const RingRecord& record : records) watch_.OnTaskRecord(record.header, ByteReader(record.body));
    now_ns_ += kSecond;
    return watch_.EndPass(now_ns_);
  }
  static RingRecord Fork(uint32_t pid, uint64_t time) {
    return LifeRecord(perf::kRecordFork, {pid, pid}, time);
  }
  static RingRecord Exit(uint32_t pid, uint64_t time) {
    return LifeRecord(perf::kRecordExit, {pid, pid}, time);
  }

  ScriptedProcesses processes_;
  RecordingSink sink_;
  EscapeWatch watch_{processes_, sink_};
  uint64_t now_ns_ = 0;
};

TEST_F(Escapes, AnExitIsNone) {
  Pass({Fork(kPid, 1), Exit(kPid, 2)});
  Pass();
  EXPECT_THAT(sink_.gaps, IsEmpty());
  EXPECT_EQ(watch_.PatienceNs(now_ns_), UINT64_MAX);
}

TEST_F(Escapes, AProcessThatOutlivesItsExitIsNamedEvenIfItEndsAtOnce) {
  processes_.visibilities[kPid] = Visibility::kHidden;
  Pass({Fork(kPid, 1), Exit(kPid, 2)});
  EXPECT_EQ(watch_.PatienceNs(now_ns_), 0U);
  processes_.visibilities.clear();
  Pass();
  ASSERT_EQ(sink_.gaps.size(), 1U);
  EXPECT_EQ(sink_.gaps[0].program, "program 7");
}

TEST_F(Escapes, AnExecByAnotherThreadIsNoneWhicheverRecordIsReadFirst) {
  processes_.visibilities[kPid] = Visibility::kVisible;
  Pass({Exit(kPid, 2)});
  Pass({ExecRecord(kPid, 3)});
  Pass({ExecRecord(kPid, 5), Exit(kPid, 4)});
  Pass();
  EXPECT_THAT(sink_.gaps, IsEmpty());
}

TEST_F(Escapes, AnIdThatIsUsedAgainIsNone) {
  processes_.visibilities[kPid] = Visibility::kVisible;
  Pass({Exit(kPid, 2)});
  Pass({Fork(kPid, 3)});
  EXPECT_THAT(sink_.gaps, IsEmpty());
}

TEST_F(Escapes, AnAppThatRunsWithoutAnyRecordIsNamedOnce) {
  watch_.AwaitExecOf(kPid);
  Pass();
  processes_.visibilities[kPid] = Visibility::kHidden;
  for (int pass = 0; pass < 4; ++pass) Pass();
  EXPECT_EQ(sink_.gaps.size(), 1U);
}

TEST_F(Escapes, OnlyProcessesWithoutEventsGetNewOnesAndOnlyOnce) {
  constexpr uint32_t kOlderChild = 8;
  constexpr uint32_t kLaterChild = 9;
  processes_.visibilities = {
      {kPid, Visibility::kHidden}, {kOlderChild, Visibility::kVisible}, {kLaterChild, Visibility::kVisible}};
  processes_.children[kPid] = {kOlderChild, kLaterChild};
  Pass({Fork(kOlderChild, 1), Exit(kPid, 2)});
  EXPECT_THAT(Pass(), ElementsAre(kLaterChild));
  EXPECT_THAT(Pass(), IsEmpty());
  processes_.visibilities[kPid] = Visibility::kVisible;
  EXPECT_THAT(Pass(), ElementsAre(kPid));
  EXPECT_THAT(Pass(), IsEmpty());
}

// The process has escaped, gone on to a plain program, and is being given new events.
class Resumption : public Escapes {
 protected:
  static constexpr uint32_t kChild = 8;

  void SetUp() override {
    processes_.visibilities[kPid] = Visibility::kVisible;
    Pass({Fork(kPid, 1), Exit(kPid, 2)});
  }
  void AddChild(Visibility visibility) {
    processes_.children[kPid].push_back(kChild);
    processes_.visibilities[kChild] = visibility;
  }
};

TEST_F(Resumption, IsTriedAgainWithAChildThatWasBornMeanwhile) {
  ASSERT_THAT(Pass(), ElementsAre(kPid));
  AddChild(Visibility::kVisible);
  EXPECT_TRUE(watch_.TakeBackIfItHasForked(kPid));

  // The events that are closed again may have written a record of the child.
  EXPECT_THAT(Pass({Fork(kChild, 3)}), ElementsAre(kPid, kChild));
  EXPECT_FALSE(watch_.TakeBackIfItHasForked(kPid));
  EXPECT_THAT(Pass(), IsEmpty());
  EXPECT_EQ(sink_.gaps.size(), 1U);
}

TEST_F(Resumption, IsNotHeldUpByAnEarlierChildThatIsStillHidden) {
  AddChild(Visibility::kHidden);
  ASSERT_THAT(Pass(), ElementsAre(kPid));
  EXPECT_FALSE(watch_.TakeBackIfItHasForked(kPid));
}

TEST_F(Resumption, IsNotHeldUpByAChildThatHasEnded) {
  AddChild(Visibility::kGone);
  ASSERT_THAT(Pass(), ElementsAre(kPid));
  EXPECT_FALSE(watch_.TakeBackIfItHasForked(kPid));
}

}  // namespace
}  // namespace xprof
