// The witness as a real process, beside a stand-in for the app.
#include "target/agent/signal_witness.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>
#include <string>

namespace xprof {
namespace {

class SignalWitnessTest : public testing::Test {
 protected:
  // Both children keep every signal blocked.
  SignalWitnessTest() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    app_ = fork();
    while (app_ == 0) pause();
    setpgid(app_, app_);

    std::string name = "unit_tests";
    std::array<char*, 2> argv = {name.data(), nullptr};
    witness_.emplace(argv.data());
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  ~SignalWitnessTest() override {
    witness_->KillAndReap();
    if (app_ < 0) return;
    kill(app_, SIGKILL);
    waitpid(app_, nullptr, /*options=*/0);
  }

  void SetUp() override { ASSERT_GT(app_, 0); }

  std::vector<Sighting> AwaitSightings() const {
    constexpr useconds_t kPauseMicroseconds = 1000;
    const uint64_t deadline_ns = NowNs() + 10 * kSecond;
    std::vector<Sighting> sightings;
    while (sightings.empty() && NowNs() < deadline_ns) {
      usleep(kPauseMicroseconds);
      sightings = witness_->TakeSightings();
    }
    return sightings;
  }

  pid_t app_ = 0;
  std::optional<SignalWitness> witness_;
};

TEST_F(SignalWitnessTest, SeesTheFirstSignalToTheGroupThatItFollows) {
  witness_->Follow(app_);
  killpg(app_, SIGUSR1);

  const std::vector<Sighting> sightings = AwaitSightings();
  ASSERT_EQ(sightings.size(), 1);
  EXPECT_EQ(sightings[0].signal, SIGUSR1);
  EXPECT_EQ(sightings[0].followed_group, app_);
}

TEST_F(SignalWitnessTest, OneThatIsStoppedHangsNothingAndItsLateAnswerIsNoSighting) {
  witness_->Follow(app_);
  killpg(app_, SIGSTOP);
  witness_->Follow(app_);
  killpg(app_, SIGCONT);
  const std::vector<Sighting> continued = AwaitSightings();
  ASSERT_EQ(continued.size(), 1);
  EXPECT_EQ(continued[0].signal, SIGCONT);

  killpg(app_, SIGUSR1);
  const std::vector<Sighting> later = AwaitSightings();
  ASSERT_EQ(later.size(), 1);
  EXPECT_EQ(later[0].signal, SIGUSR1);
}

}  // namespace
}  // namespace xprof
