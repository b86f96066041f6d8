// What -strategy and -knob event-mode leave in a stream.
#include <gmock/gmock.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

using testing::ElementsAre;

constexpr TaskId kHelper{11, 11};
constexpr TaskId kChildOfHelper{12, 12};

bool RecordsSample(ScriptedRun& run, TaskId task, bool is_in_kernel = false,
                   uint32_t metric = kCpuTimeMetric) {
  constexpr uint64_t kKernelAddress = 0xffffffff81000000;
  ThreadInLeaf thread;
  StackSample sample = run.SampleOf(thread, task);
  sample.metric = metric;
  if (is_in_kernel) sample.stack.kernel_chain = {kKernelAddress};
  return run.sink().OnStackSample(sample).is_recorded();
}

void StartProgram(ScriptedRun& run, TaskId parent, TaskId child, const std::string& name) {
  run.sink().OnFork(run.now_ns, parent, child);
  run.sink().OnExec(run.now_ns, child.pid, name, /*is_certain=*/true);
}

// The app starts a helper, which starts a tool whose name the kernel has cut.
std::vector<std::string> ProfiledPrograms(const std::vector<ProcessRule>& rules) {
  ScriptedRun run({}, {.rules = rules});
  StartProgram(run, kApp, kHelper, "helper");
  StartProgram(run, kHelper, kChildOfHelper, "tool-with-a-lon");

  std::vector<std::string> programs;
  if (RecordsSample(run, kApp)) programs.emplace_back("app");
  if (RecordsSample(run, kHelper)) programs.emplace_back("helper");
  if (RecordsSample(run, kChildOfHelper)) programs.emplace_back("tool");
  return programs;
}

TEST(SampleGate, ARuleDecidesForAProgramAndForItsChildren) {
  EXPECT_THAT(ProfiledPrograms({{"helper", true, true}}), ElementsAre("app", "helper", "tool"));
  EXPECT_THAT(ProfiledPrograms({{"helper", false, true}}), ElementsAre("app", "tool"));
  EXPECT_THAT(ProfiledPrograms({{"helper", true, false}}), ElementsAre("app", "helper"));
  EXPECT_THAT(ProfiledPrograms({{"helper", false, false}}), ElementsAre("app"));
}

TEST(SampleGate, AProgramsOwnRuleOutranksTheGeneralOneButNotThatOfAnAncestor) {
  EXPECT_THAT(ProfiledPrograms({{"helper", true, true}, {"", false, true}}), ElementsAre("helper"));
  EXPECT_THAT(ProfiledPrograms({{"app", true, false}, {"tool-with-a-long-name", true, true}}),
              ElementsAre("app"));
}

TEST(SampleGate, ANameMatchesAsFarAsTheKernelKeepsIt) {
  EXPECT_THAT(ProfiledPrograms({{"tool-with-a-long-name", false, true}}), ElementsAre("app", "helper"));
  EXPECT_THAT(ProfiledPrograms({{"tool", false, true}, {"helpers", false, true}}),
              ElementsAre("app", "helper", "tool"));
}

TEST(SampleGate, AThreadIsNoChildButAnotherProgramInTheSameProcessIs) {
  ScriptedRun run({}, {.rules = {{"", true, false}}});
  const TaskId thread{kApp.pid, 20};
  run.sink().OnFork(run.now_ns, kApp, thread);
  EXPECT_TRUE(RecordsSample(run, thread));
  run.sink().OnExec(run.now_ns, kApp.pid, "app", /*is_certain=*/true);
  EXPECT_TRUE(RecordsSample(run, kApp));
  run.sink().OnExec(run.now_ns, kApp.pid, "next", /*is_certain=*/true);
  EXPECT_FALSE(RecordsSample(run, kApp));
}

TEST(SampleGate, TotalsShrinkToTheKeptShareAndANoteNamesTheRest) {
  ScriptedRun run({}, {.rules = {{"helper", false, true}}});
  StartProgram(run, kApp, kHelper, "helper");
  for (const TaskId task : {kApp, kHelper, kHelper, kHelper}) RecordsSample(run, task);
  run.recorder.Checkpoint({}, {{.metric = kCpuTimeMetric, .total = 4400}});
  run.recorder.AddExit({.user_ns = 4000, .system_ns = 400});

  EXPECT_EQ(run.Finish<NoteRecord>().at(0).text,
            "These programs were left out, as asked: helper. The app was busy for another 3 ms of CPU time, "
            "which all other figures and findings leave out.");
  EXPECT_EQ(run.stream.All<TotalRecord>().at(0).total, 1100U);
  EXPECT_EQ(run.stream.All<ExitRecord>().at(0).user_ns, 1000U);
  EXPECT_EQ(run.stream.All<ExitRecord>().at(0).system_ns, 100U);
}

TEST(SampleGate, AModeKeepsOnlyItsOwnCpuTime) {
  for (const EventMode mode : {EventMode::kUser, EventMode::kKernel}) {
    const bool keeps_kernel = mode == EventMode::kKernel;
    ScriptedRun run({}, {.mode = mode});
    EXPECT_EQ(RecordsSample(run, kApp, /*is_in_kernel=*/true), keeps_kernel);
    EXPECT_EQ(RecordsSample(run, kApp, /*is_in_kernel=*/false), !keeps_kernel);
    run.recorder.AddExit({.user_ns = 5, .system_ns = 7});

    const ExitRecord exit = run.Finish<ExitRecord>().at(0);
    EXPECT_EQ(exit.user_ns, keeps_kernel ? 0U : 5U);
    EXPECT_EQ(exit.system_ns, keeps_kernel ? 7U : 0U);
  }
}

TEST(SampleGate, AModeLeavesOtherEventsToTheKernel) {
  ScriptedRun run({}, {.mode = EventMode::kUser});
  const MetricRecord switches = MakeEventMetric("context-switches", run.sink().NewMetricId(), /*period=*/1);
  run.recorder.CorrectMetric(switches);
  EXPECT_TRUE(RecordsSample(run, kApp, /*is_in_kernel=*/true, switches.id));
}

}  // namespace
}  // namespace xprof
