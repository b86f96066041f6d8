#include "host/profile/diagnosis.h"

#include <gtest/gtest.h>

#include "target/protocol/text.h"
#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

class NoSamples : public testing::Test {
 protected:
  void Lasts(uint64_t elapsed_ns, uint64_t cpu_ns) {
    stream_.end.time_ns = stream_.start.time_ns + elapsed_ns;
    profile_.metrics[0].counted = cpu_ns;
  }

  void ExpectCause(const std::string& cause) const {
    std::string all;
    for (const NoteRecord& finding : Diagnose(profile_)) all += finding.text + "\n";
    EXPECT_TRUE(Contains(all, "No samples were collected: " + cause)) << all;
  }

  Profile profile_ = ScriptedStream::Read(ScriptedStream().Finish());
  StreamInfo& stream_ = profile_.streams[0];
};

TEST_F(NoSamples, TooShort) {
  Lasts(kMillisecond, kMillisecond / 2);
  ExpectCause("the app was too short");
}

TEST_F(NoSamples, Asleep) {
  Lasts(kSecond, kMillisecond);
  ExpectCause("the app slept");
}

TEST_F(NoSamples, Throttled) {
  Lasts(kSecond, kSecond);
  stream_.losses[static_cast<size_t>(LossKind::kThrottled)] = 9;
  ExpectCause("sampling was throttled");
}

TEST_F(NoSamples, InTheKernel) {
  Lasts(kSecond, kSecond);
  stream_.exit->system_ns = kSecond;
  ExpectCause("the app ran mostly in the kernel");
}

TEST_F(NoSamples, TheEventNeverFired) {
  profile_.metrics[0].name = "cache-misses";
  ExpectCause("the event never fired");
}

TEST(Losses, LateTimersAreNotBlamedOnTheBuffer) {
  Profile profile = ScriptedStream::Read(ScriptedStream().Finish());
  profile.streams[0].losses[static_cast<size_t>(LossKind::kNotTaken)] = 2;
  std::string all;
  for (const NoteRecord& finding : Diagnose(profile)) all += finding.text + "\n";
  EXPECT_EQ(profile.LostSampleCount(), 2U);
  EXPECT_TRUE(Contains(all, "interrupt comes late") && !Contains(all, "buffer was full")) << all;
}

}  // namespace
}  // namespace xprof
