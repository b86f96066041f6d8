#include "target/agent/signal_matcher.h"

#include <gmock/gmock.h>

#include <csignal>

namespace xprof {
namespace {

class SignalMatcherTest : public testing::Test {
 protected:
  static constexpr uint64_t kStartNs = 100 * kSecond;
  static constexpr uint64_t kDueNs = kStartNs + SignalMatcher::kHoldNs;

  void Request(int signal, uint64_t now_ns) { matcher_.AddRequest({static_cast<uint8_t>(signal)}, now_ns); }

  std::vector<int> ToSend(uint64_t now_ns) {
    std::vector<int> signals;
    for (const SignalMatcher::Verdict& verdict : matcher_.TakeVerdicts(now_ns)) {
      if (!verdict.has_reached_app) signals.push_back(verdict.request.number);
    }
    return signals;
  }

  SignalMatcher matcher_;
};

TEST_F(SignalMatcherTest, WhatTheWitnessLacksIsSentAfterTheHold) {
  matcher_.AddSighting(SIGUSR2, kStartNs);
  Request(SIGUSR1, kStartNs);
  EXPECT_THAT(ToSend(kDueNs - 1), testing::IsEmpty());
  EXPECT_THAT(ToSend(kDueNs), testing::ElementsAre(SIGUSR1));
}

TEST_F(SignalMatcherTest, TheWitnessMayGetItsCopyBeforeOrAfterXprof) {
  matcher_.AddSighting(SIGTERM, kStartNs - SignalMatcher::kMemoryNs);
  Request(SIGTERM, kStartNs);
  Request(SIGUSR1, kStartNs);
  EXPECT_THAT(ToSend(kDueNs - 1), testing::IsEmpty());
  matcher_.AddSighting(SIGUSR1, kDueNs - 1);
  EXPECT_THAT(ToSend(kDueNs), testing::IsEmpty());
  EXPECT_FALSE(matcher_.has_requests());
}

TEST_F(SignalMatcherTest, ASightingAccountsForOneRequest) {
  matcher_.AddSighting(SIGRTMIN, kStartNs);
  for (int count = 0; count < 3; ++count) Request(SIGRTMIN, kStartNs);
  EXPECT_THAT(ToSend(kDueNs), testing::ElementsAre(SIGRTMIN, SIGRTMIN));
}

TEST_F(SignalMatcherTest, AnOldSightingAccountsForNone) {
  matcher_.AddSighting(SIGTERM, kStartNs - SignalMatcher::kMemoryNs - 1);
  Request(SIGTERM, kStartNs);
  EXPECT_THAT(ToSend(kDueNs), testing::ElementsAre(SIGTERM));
}

TEST_F(SignalMatcherTest, NoSightingGrowsOldWhileXprofIsStopped) {
  matcher_.OnHostStopped();
  matcher_.AddSighting(SIGTERM, kSecond);
  Request(SIGTERM, kStartNs);
  EXPECT_THAT(ToSend(kDueNs), testing::IsEmpty());
}

TEST_F(SignalMatcherTest, NoSignalOvertakesAHeldOne) {
  Request(SIGTSTP, kStartNs);
  Request(SIGCONT, kStartNs);
  matcher_.AddSighting(SIGCONT, kStartNs);
  EXPECT_THAT(matcher_.TakeVerdicts(kStartNs), testing::IsEmpty());
  EXPECT_THAT(matcher_.TakeVerdicts(kDueNs), testing::SizeIs(2));
}

}  // namespace
}  // namespace xprof
