// Processes and threads, as the stream tells of them.
#include <gtest/gtest.h>

#include "tests/unit/target/record/scripted_run.h"

namespace xprof {
namespace {

constexpr TaskId kSecondThread{kApp.pid, 11};
constexpr TaskId kChild{20, 20};

TEST(TaskTable, ThreadsShareLaterMappingsAndAChildHasACopyOfTheEarlierOnes) {
  ScriptedRun run;
  run.sink().OnFork(run.now_ns, kApp, kSecondThread);
  run.sink().OnFork(run.now_ns, kApp, kChild);
  run.files.Add("/late");
  run.Map(kAppAddress, "/late");
  EXPECT_EQ(run.Sample(kAppAddress, kSecondThread).image.path, "/late");
  const DecodedSample child = run.Sample(kAppAddress, kChild);
  EXPECT_EQ(child.stack, kWholeAppStack);
  EXPECT_EQ(child.process.pid, kChild.pid);
  EXPECT_EQ(child.process.name, "app");
}

TEST(TaskTable, AnExecGivesNewIdsAndNoMappingsButKeepsTheStartTime) {
  ScriptedRun run;
  const DecodedSample before = run.Sample();
  run.sink().OnExec(run.now_ns, kApp.pid, "next", /*is_certain=*/true);
  const DecodedSample after = run.Sample();
  EXPECT_EQ(after.stack, "[Unknown]+400104 ...");
  EXPECT_EQ(after.process.name, "next");
  EXPECT_NE(after.process.id, before.process.id);
  EXPECT_NE(after.thread.id, before.thread.id);
  EXPECT_EQ(after.thread.start_ns, before.thread.start_ns);
}

TEST(TaskTable, AnExecThatMayBeARenameKeepsTheMappings) {
  ScriptedRun run;
  run.sink().OnExec(run.now_ns, kApp.pid, "next", /*is_certain=*/false);
  const DecodedSample sample = run.Sample();
  EXPECT_EQ(sample.stack, kWholeAppStack);
  EXPECT_EQ(sample.process.name, "next");
}

TEST(TaskTable, OnlyANewNameIsWritten) {
  ScriptedRun run;
  run.sink().OnRename(run.now_ns, kApp, "app");
  run.sink().OnRename(run.now_ns, kApp, "worker");
  run.sink().OnRename(run.now_ns, kApp, "worker");
  EXPECT_EQ(run.Sample().thread.name, "worker");
  EXPECT_EQ(run.Finish<ThreadRecord>().size(), 2U);
}

TEST(TaskTable, AThreadWhoseForkWasMissedJoinsItsProcess) {
  ScriptedRun run;
  EXPECT_EQ(run.Sample(kAppAddress, kSecondThread).stack, kWholeAppStack);
  EXPECT_EQ(run.Sample(kAppAddress, kChild).process.name, "[Unknown]");
}

TEST(TaskTable, ATidThatAnotherProcessReusesIsAnotherThread) {
  ScriptedRun run;
  const DecodedSample first = run.Sample(kAppAddress, kSecondThread);
  const DecodedSample second = run.Sample(kAppAddress, {kChild.pid, kSecondThread.tid});
  EXPECT_NE(first.thread.id, second.thread.id);
  EXPECT_EQ(second.process.pid, kChild.pid);
}

TEST(TaskTable, AThreadIsKnownForASecondAfterItsExit) {
  ScriptedRun run;
  run.sink().OnFork(run.now_ns, kApp, kChild);
  run.sink().OnFork(run.now_ns, kApp, kSecondThread);
  const uint64_t exit_ns = run.now_ns;
  run.sink().OnExit(exit_ns, kChild);
  const DecodedSample dying = run.Sample(kAppAddress, kChild);
  EXPECT_EQ(dying.thread.end_ns, exit_ns);
  EXPECT_EQ(dying.stack, kWholeAppStack);

  run.now_ns += 2 * kSecond;
  run.sink().OnExit(run.now_ns, kSecondThread);
  EXPECT_EQ(run.Sample(kAppAddress, kChild).process.name, "[Unknown]");
}

TEST(TaskTable, TheRankIsLookedForAgainAndIsInherited) {
  ScriptedRun run;
  EXPECT_EQ(run.Sample().process.rank, -1);
  run.files.rank = {.number = 3, .count = 8};
  for (int count = 2; count < 16; ++count) ASSERT_EQ(run.Sample().process.rank, -1);
  EXPECT_EQ(run.Sample().process.rank, 3);

  run.files.rank = {};
  run.sink().OnFork(run.now_ns, kApp, kChild);
  run.sink().OnExec(run.now_ns, kChild.pid, "tool", /*is_certain=*/true);
  const ProcessRecord tool = run.Sample(kAppAddress, kChild).process;
  EXPECT_EQ(tool.rank, 3);
  EXPECT_EQ(tool.rank_count, 8U);
}

}  // namespace
}  // namespace xprof
