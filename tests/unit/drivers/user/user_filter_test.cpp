// The filter with its ledger.
#include "drivers/user/user_filter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/drivers/recording_sink.h"
#include "tests/unit/drivers/user/scripted_processes.h"

namespace xprof {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using Kind = Shortfall::Kind;

// Its times are in milliseconds.
class UserFilterTest : public ::testing::Test {
 protected:
  static constexpr uint64_t kPatienceNs = 500 * kMillisecond;

  UserFilterTest() {
    filter_.Connect(ledger_, /*sees_every_process=*/false);
    table_.Start(kServer, Owner::kOther, "sshd");
    table_.Start(kShell, Owner::kUser, "sh", kServer);
  }

  static TaskId Leader(uint32_t pid) { return {pid, pid}; }
  static ProcessActivity Ran(uint32_t pid, uint64_t cpu_ms, const std::string& name = "sh") {
    return {.pid = pid, .is_users = true, .name = name, .cpu_ns = cpu_ms * kMillisecond};
  }

  void AddLook(uint64_t time_ms, std::vector<ProcessActivity> activities, std::vector<uint32_t> ended = {}) {
    const uint64_t since_ns = std::exchange(last_look_ns_, time_ms * kMillisecond);
    filter_.AddLook({since_ns, last_look_ns_, std::move(activities), std::move(ended)}, kPatienceNs);
  }
  // The look before it, like all others, was outside the pause.
  void AddFirstLookInPause(uint64_t time_ms, uint64_t earlier_since_ms, ProcessActivity activity) {
    Look look{
        .since_ns = last_look_ns_, .time_ns = time_ms * kMillisecond, .activities = {std::move(activity)}};
    look.earlier_since_ns = earlier_since_ms * kMillisecond;
    look.is_in_pause = true;
    filter_.AddLook(std::move(look), kPatienceNs);
  }
  void Exec(uint64_t time_ms, uint32_t pid, const std::string& name = "sh") {
    filter_.OnExec(time_ms * kMillisecond, pid, name, /*is_certain=*/true);
  }
  // One sample for each millisecond after `from_ms`, up to `to_ms`.
  void AddSamples(uint32_t pid, uint64_t from_ms, uint64_t to_ms) {
    for (uint64_t time_ms = from_ms + 1; time_ms <= to_ms; ++time_ms) {
      filter_.OnStackSample(
          {.time_ns = time_ms * kMillisecond - 1, .task = Leader(pid), .weight = kMillisecond});
    }
  }
  const std::map<Kind, uint64_t>& Missed() {
    filter_.Finish();
    return missed_ms_;
  }

  ScriptedProcesses table_;
  ProcessOffers offers_;
  RecordingSink sink_;
  std::map<Kind, uint64_t> missed_ms_;
  Shortfall last_missed_;
  CpuLedger ledger_{{.interval_ns = kMillisecond}, [this](const Shortfall& shortfall) {
                      if (shortfall.is_in_pause) return;
                      missed_ms_[shortfall.kind] += shortfall.cpu_ns / kMillisecond;
                      last_missed_ = shortfall;
                    }};
  UserFilter filter_{table_, offers_, sink_};
  uint64_t last_look_ns_ = 0;
};

TEST_F(UserFilterTest, NothingOfAnotherUsersProcessGetsThrough) {
  Exec(1, kServer);
  filter_.OnMapping(2 * kMillisecond, Leader(kServer), {});
  filter_.OnFork(3 * kMillisecond, Leader(kServer), Leader(kWorker));
  AddSamples(kWorker, 3, 5);
  Exec(6, kWorker);  // It is gone, and so its parent decides.
  filter_.OnExit(7 * kMillisecond, Leader(kWorker));
  EXPECT_THAT(sink_.task_changes, IsEmpty());
  EXPECT_THAT(sink_.samples, IsEmpty());
}

TEST_F(UserFilterTest, AShortLivedChildOfTheUsersIsKept) {
  Exec(1, kShell);
  filter_.OnFork(2 * kMillisecond, Leader(kShell), Leader(kWorker));
  Exec(3, kWorker);
  AddSamples(kWorker, 3, 5);
  EXPECT_EQ(sink_.samples.size(), 2);
}

TEST_F(UserFilterTest, AChildThatBecomesAnotherUsersIsDropped) {
  Exec(1, kShell);
  filter_.OnFork(2 * kMillisecond, Leader(kShell), Leader(kWorker));
  table_.Start(kWorker, Owner::kOther, "theirs", kShell);
  Exec(3, kWorker, "theirs");
  AddSamples(kWorker, 3, 5);
  EXPECT_THAT(sink_.samples, IsEmpty());
  EXPECT_EQ(sink_.task_changes.back(), "exit 5000003/5000003");
}

TEST_F(UserFilterTest, TheTimeBeforeAttachingIsMissedHoweverLateTheSamplesCome) {
  AddLook(10, {Ran(kShell, 7)});
  AddLook(110, {Ran(kShell, 100)});
  AddLook(210, {Ran(kShell, 100)});
  Exec(12, kShell);
  AddSamples(kShell, 12, 210);
  EXPECT_THAT(Missed(), ElementsAre(Pair(Kind::kUnwatched, 9)));
}

TEST_F(UserFilterTest, WithoutSamplesTheLooksTellTheTimeAndTheName) {
  AddLook(10, {Ran(kShell, 7)});
  AddLook(20, {Ran(kShell, 10, "work")});
  AddLook(30, {}, {kShell});
  AddLook(600, {});
  EXPECT_THAT(missed_ms_, ElementsAre(Pair(Kind::kUnwatched, 17)));
  EXPECT_THAT(sink_.task_changes,
              ElementsAre("exec 5000002 sh", "exec? 5000002 work", "exit 5000002/5000002"));
}

TEST_F(UserFilterTest, SystemTimeIsToldFromOtherMissingSamples) {
  Exec(0, kShell);
  AddLook(1, {Ran(kShell, 0)});
  ProcessActivity activity = Ran(kShell, 100);
  activity.system_ns = 30 * kMillisecond;
  AddLook(101, {activity});
  AddSamples(kShell, 1, 66);
  EXPECT_THAT(Missed(), ElementsAre(Pair(Kind::kSystemTime, 30), Pair(Kind::kBetweenSamples, 5)));
}

TEST_F(UserFilterTest, AnUnseenChildsSamplesAreNotMissedAsWell) {
  Exec(0, kShell);
  filter_.OnFork(kMillisecond, Leader(kShell), Leader(kWorker));
  AddSamples(kWorker, 1, 7);
  filter_.OnExit(9 * kMillisecond, Leader(kWorker));
  AddLook(10, {Ran(kShell, 0)});
  ProcessActivity parent = Ran(kShell, 0);
  parent.unseen_ns = 10 * kMillisecond;
  AddLook(20, {parent});
  EXPECT_THAT(Missed(), ElementsAre(Pair(Kind::kEndedUnseen, 4)));
}

TEST_F(UserFilterTest, UnseenTimeBelongsToTheLookBeforeEvenIfAPauseHasBegun) {
  AddLook(100, {Ran(kShell, 0)});
  AddLook(200, {Ran(kShell, 0)});
  ProcessActivity parent = Ran(kShell, 0);
  parent.unseen_ns = 60 * kMillisecond;
  AddFirstLookInPause(204, /*earlier_since_ms=*/100, parent);
  EXPECT_THAT(Missed(), ElementsAre(Pair(Kind::kEndedUnseen, 60)));
  EXPECT_EQ(last_missed_.since_ns, 100 * kMillisecond);
  EXPECT_EQ(last_missed_.until_ns, 200 * kMillisecond);
}

TEST_F(UserFilterTest, MissedTimeIsNotCarriedIntoAPause) {
  Exec(0, kShell);
  AddLook(1, {Ran(kShell, 0)});
  AddLook(100, {Ran(kShell, 15)});
  AddFirstLookInPause(104, /*earlier_since_ms=*/1, Ran(kShell, 4));
  EXPECT_THAT(Missed(), ElementsAre(Pair(Kind::kBetweenSamples, 15)));
}

TEST_F(UserFilterTest, AServersUnseenChildrenAreOfUnknownOwnersUnlessTheyHadSamples) {
  Exec(0, kShell);
  AddLook(1, {Ran(kShell, 0)});
  AddSamples(kShell, 1, 9);
  AddLook(10, {}, {kShell});
  AddLook(20, {{.pid = kServer, .unseen_ns = 50 * kMillisecond}});
  EXPECT_THAT(Missed(), IsEmpty());
  EXPECT_EQ(ledger_.UnknownOwnersNs(), 42 * kMillisecond);
}

TEST_F(UserFilterTest, ASetuidProgramGoesOnCountingUnderItsName) {
  Exec(0, kShell);
  AddLook(1, {Ran(kShell, 0)});
  filter_.OnExit(2 * kMillisecond, Leader(kShell));
  AddLook(10, {Ran(kShell, 9, "ping")});
  AddLook(110, {Ran(kShell, 100, "ping")});
  EXPECT_THAT(Missed(), ElementsAre(Pair(Kind::kUnwatched, 109)));
  EXPECT_EQ(sink_.task_changes.back(), "exec? 5000002 ping");
}

}  // namespace
}  // namespace xprof
