#include "drivers/perf_event/event_set.h"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>

#include "target/system/proc_files.h"
#include "tests/unit/drivers/card_events.h"

namespace xprof {
namespace {

// The nine groups of a card, on this thread. Their events count page faults, which the test causes.
class EventSetTurns : public testing::TestWithParam<TurnTaking> {
 protected:
  static constexpr uint64_t kFaultsInTurn = 200;

  std::vector<SampledEvent> Events() const {
    const EventSpec faults{.metric = MakeEventMetric("faults", /*id=*/1, /*period=*/1000),
                           .codes = {{.type = perf::kTypeSoftware, .config = perf::kPageFaults}}};
    std::vector<SampledEvent> events = {{faults}};  // This one is in every turn, and owns the ring.
    for (const EventGroup& group : request_.groups) {
      for (size_t index = 0; index < group.events.size(); ++index) {
        events.push_back({.spec = faults, .leads_group = index == 0, .turn = group.turn});
      }
    }
    return events;
  }

  static void CauseFaults() {
    for (uint64_t fault = 0; fault < kFaultsInTurn; ++fault) {
      void* page = mmap(nullptr, PageBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      *static_cast<volatile char*>(page) = 1;
      munmap(page, PageBytes());
    }
  }

  static size_t OpenDescriptorCount() { return ListDirectory("/proc/self/fd").size(); }

  const SamplingRequest request_{
      .stacks = false, .groups = CardExplorationGroups(), .reach = SamplingRequest::Reach::kRunningProcess};
};

TEST_P(EventSetTurns, EachGroupCountsInItsOwnTurnsOnly) {
  const PerfFeatures features = ProbePerfFeatures();
  if (features.unusable.failed()) GTEST_SKIP() << features.unusable.what;
  // Each CPU is in another turn, so the thread stays on one.
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const int cpu = sched_getcpu();
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof one, &one);

  const size_t descriptors_before = OpenDescriptorCount();
  const RingPlan plan{
      .sample_ring_bytes = PageBytes(), .task_ring_bytes = PageBytes(), .turn_taking = GetParam()};
  EventSet events(features, plan, request_, Events());
  const Problem problem = events.Open(kCallingThread, {cpu});
  for (size_t event = 0; event < events.events().size() && !problem.failed(); ++event) events.Enable(event);
  size_t most_descriptors = 0;
  for (size_t turn = 0; turn < 2 * request_.groups.size() && !problem.failed(); ++turn) {
    CauseFaults();
    events.BeginTurn((turn + 1) % request_.groups.size());
    most_descriptors = std::max(most_descriptors, OpenDescriptorCount() - descriptors_before);
  }
  sched_setaffinity(0, sizeof allowed, &allowed);

  ASSERT_EQ(problem.what, "");
  EXPECT_EQ(most_descriptors, GetParam() == TurnTaking::kByReopening ? 4U : 19U);
  // The test's own work takes some faults too, but fewer than a turn has.
  for (size_t event = 1; event < events.events().size(); ++event) {
    EXPECT_THAT(events.Counts(event).value,
                testing::AllOf(testing::Ge(2 * kFaultsInTurn), testing::Lt(3 * kFaultsInTurn)))
        << event;
  }
}

INSTANTIATE_TEST_SUITE_P(BothWays, EventSetTurns,
                         testing::Values(TurnTaking::kBySwitching, TurnTaking::kByReopening));

}  // namespace
}  // namespace xprof
