#include "target/inject/server/event_drain.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <vector>

#include "tests/unit/target/inject/server/kept_traces.h"

namespace xprof {
namespace {

// No process has this id: the kernel's limit is 2^22.
constexpr pid_t kEndedProcess = 1 << 23;

class DrainOfRings : public testing::Test {
 protected:
  ~DrainOfRings() override {
    for (TraceRing* ring : mapped_) munmap(ring, sizeof *ring);
  }

  // As the process does.
  TraceRing& AskForRing(pid_t pid, uint32_t index = 0) {
    const UniqueFd file = drain_.AddRing(pid, index, kSecond);
    void* memory = mmap(nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    mapped_.push_back(static_cast<TraceRing*>(memory));
    return *mapped_.back();
  }

  void WriteTask(TraceRing& ring) {
    ASSERT_TRUE(ring.Write({.site = sites_.AddIttSite("", "task")}, [] { return false; }));
  }

  KeptTraces sink_;
  TraceSiteTable sites_{sink_};
  EventDrain drain_{sites_, sink_};
  std::vector<TraceRing*> mapped_;
};

TEST_F(DrainOfRings, AnEventLeavesTheRingAtOnceAndIsRecordedLater) {
  TraceRing& ring = AskForRing(getpid());
  WriteTask(ring);
  drain_.Drain(kSecond);
  EXPECT_EQ(ring.states[0], TraceRing::SlotState::kFree);

  drain_.Drain(kSecond + 140 * kMillisecond);
  EXPECT_TRUE(sink_.slices.empty());
  drain_.Drain(kSecond + 160 * kMillisecond);
  EXPECT_EQ(sink_.slices.size(), 1u);
  EXPECT_FALSE(drain_.is_idle());
}

TEST_F(DrainOfRings, TheRingOfAnEndedProcessIsReadToItsEndAndClosed) {
  TraceRing& ring = AskForRing(kEndedProcess);
  WriteTask(ring);
  ring.written = 0;  // The process died before it could count the event.
  drain_.Drain(kSecond);
  drain_.Drain(2 * kSecond);

  ASSERT_EQ(sink_.slices.size(), 1u);
  EXPECT_EQ(sink_.slices[0].thread.pid, uint32_t{kEndedProcess});
  EXPECT_TRUE(drain_.is_idle());
}

TEST_F(DrainOfRings, AnExecLosesNoEvent) {
  WriteTask(AskForRing(getpid()));
  WriteTask(AskForRing(getpid()));
  drain_.Finish();
  EXPECT_EQ(sink_.slices.size(), 2u);
  EXPECT_TRUE(sink_.notes.empty());
}

TEST_F(DrainOfRings, AThreadsRingIsReadBesideTheFirstAndEndsWithIt) {
  TraceRing& first = AskForRing(getpid());
  TraceRing& of_thread = AskForRing(getpid(), /*index=*/5);
  WriteTask(first);
  WriteTask(of_thread);
  // One thread has enqueued a command, and another has seen it finish.
  of_thread.unfinished += 1;
  first.unfinished -= 1;
  EXPECT_FALSE(drain_.AddRing(getpid(), /*index=*/5, kSecond));
  EXPECT_FALSE(drain_.AddRing(getpid(), kMaxRingsOfProcess, kSecond));

  AskForRing(getpid());
  WriteTask(AskForRing(getpid(), /*index=*/5));
  drain_.Finish();
  EXPECT_EQ(sink_.slices.size(), 3U);
  EXPECT_TRUE(sink_.notes.empty());
}

TEST_F(DrainOfRings, TheGapsOfAllProcessesAreAddedUp) {
  for (const pid_t pid : {getpid(), kEndedProcess}) {
    TraceRing& ring = AskForRing(pid);
    ring.unfinished = 1;
    const TraceEvent untimed{
        .site = sites_.AddCallSite(pid, {}), .device_start_ns = 1, .device_duration_ns = kUntimedNs};
    for (int command = 0; command < 2; ++command) ASSERT_TRUE(ring.Write(untimed, [] { return false; }));
    ring.unrecorded = 3;
  }
  drain_.Finish();

  using testing::StartsWith;
  EXPECT_THAT(sink_.notes, testing::ElementsAre(StartsWith("2 device commands had not finished"),
                                                StartsWith("4 device commands ran, but"),
                                                StartsWith("6 traced calls or tasks are left out")));
}

}  // namespace
}  // namespace xprof
