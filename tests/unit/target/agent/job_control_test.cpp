#include "target/agent/job_control.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <csignal>
#include <map>
#include <set>
#include <utility>

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr pid_t kFirstProcess = 100;
constexpr pid_t kGroupMate = 101;
constexpr pid_t kDaemon = 102;  // It has a group of its own.

// An app of three processes, which keeps the signals that each has got.
class FakeJob final : public JobAccess {
 public:
  uint64_t NowNs() override { return now_ns; }
  std::vector<pid_t> Members() override {
    std::vector<pid_t> pids;
    pids.reserve(groups.size());
    for (const auto& [pid, group] : groups) pids.push_back(pid);
    return pids;
  }
  pid_t GroupOf(pid_t pid) override { return groups.contains(pid) ? groups[pid] : kNoGroup; }
  std::string NameOf(pid_t pid) override { return "process-" + std::to_string(pid); }
  bool HandlesSignal(pid_t pid, int /*signal*/) override { return handlers.contains(pid); }
  bool TerminalIsAtPrompt() override { return is_at_prompt; }
  void SignalProcess(pid_t pid, int signal) override { got[pid].push_back(signal); }
  void SignalGroup(pid_t group, int signal) override {
    for (const pid_t pid : Members()) {
      if (groups[pid] == group) SignalProcess(pid, signal);
    }
  }
  void SignalAll(int signal) override {
    for (const pid_t pid : Members()) SignalProcess(pid, signal);
  }
  void MoveWitness(pid_t group) override { witness_group = group; }
  std::vector<Sighting> TakeSightings() override { return std::exchange(sightings, {}); }
  void TellUser(const std::string& text) override { told.push_back(text); }
  void AcknowledgeSignal() override { ++receipts; }

  uint64_t now_ns = 1000 * kSecond;
  std::map<pid_t, pid_t> groups = {{kFirstProcess, 50}, {kGroupMate, 50}, {kDaemon, kDaemon}};
  std::set<pid_t> handlers;
  bool is_at_prompt = false;
  pid_t witness_group = kNoGroup;
  std::vector<Sighting> sightings;
  std::map<pid_t, std::vector<int>> got;
  std::vector<std::string> told;
  int receipts = 0;
};

class JobControlTest : public testing::Test {
 protected:
  explicit JobControlTest(JobControl::Place place = JobControl::Place::kLocal)
      : control_(job_, kFirstProcess, place) {}

  // Ticks only when it is asked to, as the agent's main loop does when nothing else happens.
  void Pass(uint64_t time_ns) {
    const uint64_t end_ns = job_.now_ns + time_ns;
    uint64_t due_ns = control_.Tick(job_.now_ns);
    while (due_ns <= end_ns) {
      job_.now_ns = due_ns;
      due_ns = control_.Tick(job_.now_ns);
    }
    job_.now_ns = end_ns;
  }

  void Witness(int signal, pid_t sender = 0) {
    job_.sightings.push_back({signal, sender, job_.witness_group, job_.now_ns});
  }

  void SendToXprof(uint8_t signal) { control_.OnRequest({.number = signal}); }

  // The terminal signals the whole group by itself, which `got` does not show.
  void PressControlC() {
    Witness(SIGINT);
    control_.OnRequest({.number = SIGINT, .is_from_terminal = true});
    Pass(0);
  }

  void EndFirstProcess(int wait_status) {
    job_.groups.erase(kFirstProcess);
    control_.OnAppExit(wait_status);
  }

  bool WasKilled(pid_t pid) { return !job_.got[pid].empty() && job_.got[pid].back() == SIGKILL; }

  FakeJob job_;
  JobControl control_;
};

TEST_F(JobControlTest, ASignalToXprofAloneGoesToTheFirstProcessOnceTheWitnessHasHadItsTime) {
  SendToXprof(SIGUSR1);
  Pass(200 * kMillisecond);
  EXPECT_THAT(job_.got, IsEmpty());
  EXPECT_EQ(job_.receipts, 0);
  Pass(100 * kMillisecond);
  EXPECT_THAT(job_.got[kFirstProcess], ElementsAre(SIGUSR1));
  EXPECT_THAT(job_.got[kGroupMate], IsEmpty());
  EXPECT_EQ(job_.receipts, 1);
}

TEST_F(JobControlTest, ASignalThatTheWitnessSeesALittleLaterIsNotSentAgain) {
  SendToXprof(SIGUSR1);
  Pass(100 * kMillisecond);
  Witness(SIGUSR1);
  Pass(kSecond);
  EXPECT_THAT(job_.got, IsEmpty());
  EXPECT_EQ(job_.receipts, 1);
}

TEST_F(JobControlTest, ASignalThatWeSentOurselvesAnswersForNoOther) {
  Witness(SIGUSR1, /*sender=*/getpid());
  SendToXprof(SIGUSR1);
  Pass(kSecond);
  EXPECT_THAT(job_.got[kFirstProcess], ElementsAre(SIGUSR1));
}

TEST_F(JobControlTest, ASignalToTheGroupThatTheAppHasLeftIsPassedOn) {
  job_.groups[kFirstProcess] = kFirstProcess;
  PressControlC();
  Pass(300 * kMillisecond);
  EXPECT_EQ(job_.witness_group, kFirstProcess);
  EXPECT_THAT(job_.got[kFirstProcess], ElementsAre(SIGINT));
}

TEST_F(JobControlTest, TheSignalsOfATerminalGoToTheWholeGroup) {
  for (const uint8_t signal : {SIGQUIT, SIGTSTP, SIGCONT}) SendToXprof(signal);
  Pass(kSecond);
  EXPECT_THAT(job_.got[kGroupMate], ElementsAre(SIGQUIT, SIGTSTP, SIGCONT));
  EXPECT_THAT(job_.got[kDaemon], IsEmpty());
}

TEST_F(JobControlTest, OnlyASecondControlCKillsAndOnlyAfterThreeSeconds) {
  PressControlC();
  Pass(10 * kSecond);
  EXPECT_THAT(job_.got, IsEmpty());
  EXPECT_THAT(job_.told, ElementsAre(HasSubstr("A second Ctrl-C ends it")));

  PressControlC();
  Pass(2900 * kMillisecond);
  EXPECT_THAT(job_.got, IsEmpty());
  Pass(250 * kMillisecond);
  EXPECT_THAT(job_.got[kDaemon], ElementsAre(SIGKILL, SIGKILL));
  EXPECT_THAT(job_.told, ElementsAre(testing::_, HasSubstr("killing what is left")));
}

TEST_F(JobControlTest, AtAPromptOnlyAControlCThatFollowsAtOnceIsTheSecond) {
  job_.is_at_prompt = true;
  for (int press = 0; press < 3; ++press) {
    PressControlC();
    Pass(5 * kSecond);
  }
  EXPECT_FALSE(WasKilled(kFirstProcess));
  EXPECT_THAT(job_.told, ElementsAre(HasSubstr("At its prompt")));

  PressControlC();
  Pass(500 * kMillisecond);
  PressControlC();
  Pass(4 * kSecond);
  EXPECT_TRUE(WasKilled(kFirstProcess));
}

TEST_F(JobControlTest, InterruptsFromTheAppItselfNeverEndIt) {
  for (int count = 0; count < 2; ++count) {
    Witness(SIGINT);
    control_.OnRequest({.number = SIGINT, .is_from_app = true});
    Pass(5 * kSecond);
  }
  EXPECT_THAT(job_.got, IsEmpty());
  EXPECT_THAT(job_.told, IsEmpty());
}

TEST_F(JobControlTest, LeftoversGetTheSignalThatKilledTheFirstProcessAtOnce) {
  SendToXprof(SIGTERM);
  Pass(300 * kMillisecond);
  EndFirstProcess(W_EXITCODE(0, SIGTERM));
  Pass(0);
  EXPECT_THAT(job_.got[kGroupMate], ElementsAre(SIGTERM));
  EXPECT_THAT(job_.got[kDaemon], ElementsAre(SIGTERM));
}

TEST_F(JobControlTest, AfterAHandledSignalLeftoversGetAMomentAndNoneGetsItTwice) {
  PressControlC();
  EndFirstProcess(W_EXITCODE(1, 0));
  Pass(900 * kMillisecond);
  EXPECT_THAT(job_.got, IsEmpty());
  Pass(200 * kMillisecond);
  EXPECT_THAT(job_.got[kGroupMate], IsEmpty());
  EXPECT_THAT(job_.got[kDaemon], ElementsAre(SIGINT));
}

TEST_F(JobControlTest, ALeftoverThatMayBeHandlingABatchSystemsSignalIsSpared) {
  job_.handlers = {kDaemon};
  Witness(SIGTERM);
  SendToXprof(SIGTERM);
  Pass(0);
  EndFirstProcess(W_EXITCODE(0, SIGTERM));
  Pass(5 * kSecond);
  EXPECT_THAT(job_.got, IsEmpty());
}

TEST_F(JobControlTest, AnOldSignalIsNotPassedToLeftoversWhichAreMentionedInstead) {
  SendToXprof(SIGTERM);
  Pass(10 * kSecond);
  EndFirstProcess(W_EXITCODE(0, 0));
  Pass(10 * kSecond);
  EXPECT_THAT(job_.got[kDaemon], IsEmpty());
  EXPECT_THAT(job_.told, ElementsAre(HasSubstr("2 of its processes still run, such as process-101")));
}

TEST_F(JobControlTest, ASignalThatComesAfterTheFirstProcessHasExitedGoesToTheLeftovers) {
  EndFirstProcess(W_EXITCODE(0, 0));
  SendToXprof(SIGUSR1);
  Pass(kSecond);
  EXPECT_THAT(job_.got[kFirstProcess], IsEmpty()) << "its id may be another's by now";
  EXPECT_THAT(job_.got[kGroupMate], ElementsAre(SIGUSR1));
  EXPECT_THAT(job_.got[kDaemon], ElementsAre(SIGUSR1));
}

TEST_F(JobControlTest, OneControlCEndsLeftoversThatCannotHandleIt) {
  EndFirstProcess(W_EXITCODE(0, 0));
  Pass(2 * kSecond);
  PressControlC();
  Pass(4 * kSecond);
  EXPECT_TRUE(WasKilled(kGroupMate));
}

TEST_F(JobControlTest, AStoppedCollectionAsksFirstAndThenKillsWithoutAWord) {
  control_.Terminate();
  Pass(3 * kSecond);
  EXPECT_THAT(job_.got[kDaemon], ElementsAre(SIGTERM, SIGKILL));
  EXPECT_THAT(job_.told, IsEmpty());
}

class RemoteJobControlTest : public JobControlTest {
 protected:
  RemoteJobControlTest() : JobControlTest(JobControl::Place::kRemote) {}
};

TEST_F(RemoteJobControlTest, TheHostsTerminalReachesTheGroupAtOnceButOvertakesNothing) {
  const SignalRequest quit{.number = SIGQUIT, .is_from_terminal = true};
  control_.OnRequest(quit);
  EXPECT_THAT(job_.got[kGroupMate], ElementsAre(SIGQUIT));
  SendToXprof(SIGUSR1);
  control_.OnRequest(quit);
  Pass(kSecond);
  EXPECT_THAT(job_.got[kGroupMate], ElementsAre(SIGQUIT, SIGUSR1, SIGQUIT));
}

}  // namespace
}  // namespace xprof
