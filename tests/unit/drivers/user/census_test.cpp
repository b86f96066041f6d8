#include "drivers/user/census.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <utility>

#include "tests/unit/drivers/user/scripted_processes.h"

namespace xprof {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::Pair;

class CensusTest : public ::testing::Test {
 protected:
  CensusTest() {
    table_.Start(kDaemon, Owner::kUser, "daemon");
    table_.Start(kServer, Owner::kOther, "sshd").cpu_ns = 50 * kSecond;
    table_.Start(kShell, Owner::kUser, "sh", kServer).cpu_ns = 7 * kSecond;
    census_.emplace(table_, now_ns_);
  }

  Look TakeLook(uint64_t gap_ns = 10 * kMillisecond) {
    now_ns_ += gap_ns;
    Look look = census_.value().TakeLook(now_ns_);
    for (const ProcessActivity& activity : look.activities) {
      if (activity.unseen_ns != 0) unseen_ns_[activity.pid] += activity.unseen_ns;
    }
    return look;
  }

  // By parent, once all that has happened is accounted for.
  const std::map<uint32_t, uint64_t>& UnseenTimes() {
    TakeLook();
    TakeLook();
    return unseen_ns_;
  }

  void StartWorkerAndLook(uint64_t cpu_ns) {
    table_.Start(kWorker, Owner::kUser, "work", kShell).cpu_ns = cpu_ns;
    TakeLook();
  }

  void RunUnseenChildOfDaemon(uint64_t cpu_ns) {
    constexpr uint32_t kChild = kWorker + 1;
    table_.Start(kChild, Owner::kUser, "child", kDaemon).cpu_ns = cpu_ns;
    table_.Reap(kChild, kDaemon);
  }

  ScriptedProcesses table_;
  uint64_t now_ns_ = kSecond;
  std::optional<Census> census_;
  std::map<uint32_t, uint64_t> unseen_ns_;
};

TEST_F(CensusTest, CountsAnOldProcessFromTheStartAndANewOneFromItsBirth) {
  table_.Run(kShell, 2 * kMillisecond);
  table_.Start(kWorker, Owner::kUser, "work", kShell).cpu_ns = 6 * kMillisecond;
  const Look look = TakeLook();
  EXPECT_THAT(look.activities, ElementsAre(Field(&ProcessActivity::cpu_ns, 6 * kMillisecond),
                                           Field(&ProcessActivity::cpu_ns, 2 * kMillisecond)));
  EXPECT_EQ(look.time_ns - look.since_ns, 10 * kMillisecond);
  EXPECT_EQ(TakeLook().earlier_since_ns, look.since_ns);
}

TEST_F(CensusTest, AnIdleTargetCostsNoReadingOfProcesses) {
  table_.Start(kWorker, Owner::kNobody, "kworker");
  TakeLook();
  TakeLook();
  table_.listing_count = 0;
  table_.read_count = 0;
  for (int look = 0; look < 100; ++look) {
    table_.Run(kWorker, kMillisecond);
    EXPECT_THAT(TakeLook().activities, IsEmpty());
  }
  EXPECT_EQ(table_.listing_count, 2);
  EXPECT_EQ(table_.read_count, 0);
}

TEST_F(CensusTest, NoticesThatAServersChildHasBecomeTheUsers) {
  ScriptedProcesses::Process& child = table_.Start(kWorker, Owner::kOther, "sshd", kServer);
  EXPECT_THAT(TakeLook().activities, ElementsAre(Field(&ProcessActivity::is_users, false)));
  child.state.owner = Owner::kUser;
  child.cpu_ns = kMillisecond;
  EXPECT_THAT(TakeLook().activities, ElementsAre(Field(&ProcessActivity::is_users, true)));
}

TEST_F(CensusTest, AReusedPidIsAnotherProcess) {
  table_.Start(kShell, Owner::kUser, "new").cpu_ns = kMillisecond;
  EXPECT_THAT(TakeLook().ended, ElementsAre(kShell));
  EXPECT_THAT(TakeLook().activities, ElementsAre(Field(&ProcessActivity::cpu_ns, kMillisecond)));
}

TEST_F(CensusTest, AChildThatNoLookHasSeenCountsForItsParent) {
  table_.Start(kWorker, Owner::kUser, "work", kShell).cpu_ns = 8 * kMillisecond;
  table_.Reap(kWorker, kShell);
  EXPECT_THAT(UnseenTimes(), ElementsAre(Pair(kShell, 8 * kMillisecond)));
}

TEST_F(CensusTest, OfASeenChildOnlyTheLastMomentsAreUnseen) {
  StartWorkerAndLook(4 * kSecond);
  table_.Run(kWorker, 3 * kMillisecond);
  table_.Reap(kWorker, kShell);
  EXPECT_THAT(UnseenTimes(), ElementsAre(Pair(kShell, 3 * kMillisecond)));
}

TEST_F(CensusTest, AChildThatIsWaitedForInMidLookCountsOnce) {
  StartWorkerAndLook(4 * kSecond);
  const ScriptedProcesses::Process still_shown = table_.processes.at(kWorker);
  table_.Reap(kWorker, kShell);
  table_.processes[kWorker] = still_shown;
  TakeLook();
  table_.processes.erase(kWorker);
  EXPECT_THAT(UnseenTimes(), IsEmpty());
}

TEST_F(CensusTest, AFamilyThatEndsAtOnceCountsOnce) {
  StartWorkerAndLook(4 * kSecond);
  table_.Reap(kWorker, kServer);  // It was adopted.
  table_.Reap(kShell, kServer);
  EXPECT_THAT(UnseenTimes(), IsEmpty());
}

TEST_F(CensusTest, AnOrphanThatAStrangerHasAdoptedCountsOnce) {
  StartWorkerAndLook(4 * kSecond);
  table_.Reap(kWorker, kDaemon);
  table_.Reap(kShell, kServer);
  EXPECT_THAT(UnseenTimes(), IsEmpty());
}

TEST_F(CensusTest, TheOrphanOfAZombieCountsOnce) {
  StartWorkerAndLook(4 * kSecond);
  table_.Run(kShell, kMillisecond);
  table_.processes.at(kShell).state.is_zombie = true;
  table_.Reap(kWorker, kDaemon);
  EXPECT_THAT(UnseenTimes(), IsEmpty());
}

TEST_F(CensusTest, AFamilyThatEndsAtOnceHidesNothingOfAnother) {
  StartWorkerAndLook(4 * kSecond);
  table_.Reap(kWorker, kShell);
  table_.Reap(kShell, kServer);
  RunUnseenChildOfDaemon(60 * kMillisecond);
  EXPECT_THAT(UnseenTimes(), ElementsAre(Pair(kDaemon, 60 * kMillisecond), Pair(kServer, kReapingNs)));
}

TEST_F(CensusTest, AChildThatIsWaitedForAfterItsParentWasReadHidesNothingOfAnother) {
  StartWorkerAndLook(4 * kSecond);
  const ScriptedProcesses::Process parent_as_read = table_.processes.at(kShell);
  table_.Reap(kWorker, kShell);
  const ScriptedProcesses::Process parent = std::exchange(table_.processes.at(kShell), parent_as_read);
  RunUnseenChildOfDaemon(60 * kMillisecond);
  TakeLook();

  table_.processes.at(kShell) = parent;
  table_.Reap(kShell, kServer);
  EXPECT_THAT(UnseenTimes(), ElementsAre(Pair(kDaemon, 60 * kMillisecond), Pair(kServer, kReapingNs)));
}

TEST_F(CensusTest, AChildThatNobodyWaitsForHidesLittleOfLaterOnes) {
  StartWorkerAndLook(4 * kSecond);
  table_.processes.erase(kWorker);
  TakeLook();
  TakeLook(2 * kSecond);

  table_.Start(kWorker, Owner::kUser, "work", kShell).cpu_ns = 100 * kMillisecond;
  table_.Reap(kWorker, kShell);
  EXPECT_THAT(UnseenTimes(), ElementsAre(Pair(kShell, 80 * kMillisecond)));
}

}  // namespace
}  // namespace xprof
