#include "host/collect/signal_catcher.h"

#include <gtest/gtest.h>

#include "target/base/posix.h"

namespace xprof {
namespace {

TEST(SignalRepeats, TheSameSignalSoonAfterIsOneButDoesNotProlongTheTime) {
  SignalRepeatFilter filter;
  EXPECT_FALSE(filter.IsRepeat(SIGTERM, 0));
  EXPECT_FALSE(filter.IsRepeat(SIGINT, kMillisecond));
  EXPECT_TRUE(filter.IsRepeat(SIGTERM, 49 * kMillisecond));
  EXPECT_FALSE(filter.IsRepeat(SIGTERM, 50 * kMillisecond));
}

TEST(SignalRepeats, RealTimeSignalsAreNeverMerged) {
  SignalRepeatFilter filter;
  EXPECT_FALSE(filter.IsRepeat(SIGRTMIN, 0));
  EXPECT_FALSE(filter.IsRepeat(SIGRTMIN, 1));
}

TEST(SignalRepeats, StoppingAndContinuingMayAlternateQuickly) {
  SignalRepeatFilter filter;
  for (const int signal : {SIGTSTP, SIGCONT, SIGTSTP, SIGCONT}) EXPECT_FALSE(filter.IsRepeat(signal, 0));
  EXPECT_TRUE(filter.IsRepeat(SIGCONT, 0));
}

}  // namespace
}  // namespace xprof
