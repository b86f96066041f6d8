#include "drivers/ptrace/stop_handler.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/ptrace/traced_app.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr SystemCall kEpollForOneSecond{SYS_epoll_pwait, {7, kFakeDataAddress, 16, 1000}};

class StopHandlerTest : public testing::Test, public TracedApp {
 protected:
  // A read crosses our signal and is made afterwards. The system call that runs in its place takes 15 ms, of
  // which the thread is charged `cpu_ns`. Returns how the driver restarts the thread after the read.
  FakeRestart ReadAcrossSignal(uint64_t cpu_ns) {
    TickAfter(kMillisecond);
    Enter(main_, {SYS_read});
    kernel_.now_ns += 15 * kMillisecond;
    main_.run_ns += cpu_ns;
    Exit(main_, kFakePid);
    TakeDirectSignal(main_);
    Enter(main_, {SYS_read});
    TickAfter(kMillisecond);
    return Exit(main_, /*result=*/1);
  }
};

TEST_F(StopHandlerTest, NothingIsSampledBeforeTheFirstExec) {
  handler_.AddFirstProcess(kFakePid, AttachMethod::kSeize);
  EXPECT_EQ(handler_.Tick(kernel_.now_ns), DataSource::kNeverDue);
  EXPECT_EQ(Signal(main_, SignalInfo(SIGUSR1)), (FakeRestart{PTRACE_CONT, SIGUSR1}));
}

TEST_F(StopHandlerTest, AWatchedThreadGetsOneSignalAtATimeAndTheSampleSwallowsIt) {
  Launch();
  TickAfter(300 * kMicrosecond);
  TickAfter(300 * kMicrosecond);
  EXPECT_THAT(main_.sent_signals, ElementsAre(kSampleSignal));
  EXPECT_EQ(TakeDirectSignal(main_), kRunsToSystemCall);
  EXPECT_THAT(sink_.weights, ElementsAre(300 * kMicrosecond));
}

TEST_F(StopHandlerTest, AThreadInASystemCallIsNeverSignalled) {
  Launch();
  InstallTimer(main_);
  Enter(main_, kEpollForOneSecond);
  TickAfter(kMillisecond);
  EXPECT_THAT(main_.sent_signals, IsEmpty());
}

TEST_F(StopHandlerTest, ASystemCallThatCrossesOurSignalIsPutOffUntilTheSignalHasArrived) {
  Launch();
  InstallTimer(main_);
  TickAfter(kMillisecond);
  Enter(main_, kEpollForOneSecond);
  EXPECT_EQ(main_.EnteredCall().number, SYS_getpid);
  Exit(main_, kFakePid);
  EXPECT_EQ(main_.ReissuedCall(), kEpollForOneSecond);
  TakeDirectSignal(main_);
  EXPECT_THAT(sink_.weights, IsEmpty());
  Enter(main_, kEpollForOneSecond);
  EXPECT_EQ(main_.EnteredCall(), kEpollForOneSecond);
}

TEST_F(StopHandlerTest, ASystemCallIsNotPutOffAgainHoweverLongTheThreadTakesToReturnToIt) {
  Launch();
  InstallTimer(main_);
  TickAfter(kMillisecond);
  Enter(main_, kEpollForOneSecond);
  Exit(main_, kFakePid);
  TakeDirectSignal(main_);
  TickAfter(100 * kMillisecond);
  Enter(main_, kEpollForOneSecond);
  EXPECT_EQ(main_.EnteredCall(), kEpollForOneSecond);
  EXPECT_THAT(main_.sent_signals, SizeIs(1));

  Exit(main_, /*result=*/0);
  TickAfter(kMillisecond);
  EXPECT_THAT(main_.sent_signals, SizeIs(2));
}

TEST_F(StopHandlerTest, AHandlerThatRunsBeforeAPostponedSystemCallIsSampled) {
  Launch();
  InstallTimer(main_);
  main_.caught = SignalBit(SIGUSR1);
  TickAfter(kMillisecond);
  Enter(main_, kEpollForOneSecond);
  Exit(main_, kFakePid);
  TakeDirectSignal(main_);
  Signal(main_, SignalInfo(SIGUSR1));
  main_.RunOwnCode();
  TickAfter(kMillisecond);
  TakeDirectSignal(main_);
  EXPECT_THAT(sink_.weights, ElementsAre(kMillisecond));
}

TEST_F(StopHandlerTest, AThreadThatIsSlowToWakeIsLeftAloneUntilItHasRun) {
  constexpr uint64_t kTimeToWakeNs = 10 * kMillisecond;
  Launch();
  InstallTimer(main_);
  Enter(main_, {SYS_read});
  Exit(main_, /*result=*/1);

  // Each signal stops the thread before it has run, and its wait for a CPU begins again.
  uint64_t resumed_ns = kernel_.now_ns;
  while (kernel_.now_ns - resumed_ns < kTimeToWakeNs) {
    const size_t earlier_signals = main_.sent_signals.size();
    ASSERT_LT(earlier_signals, 10U);
    TickAfter(100 * kMicrosecond);
    if (main_.sent_signals.size() == earlier_signals) continue;
    TakeDirectSignal(main_);
    resumed_ns = kernel_.now_ns;
  }

  main_.RunOwnCode();
  main_.sent_signals.clear();
  TickAfter(kTimeToWakeNs);
  EXPECT_THAT(main_.sent_signals, SizeIs(1));
}

TEST_F(StopHandlerTest, ASampleThatOutlastsTheIntervalLeavesTheThreadAnIntervalToRun) {
  Launch();
  TickAfter(10 * kSecond);
  kernel_.now_ns += 2 * kIntervalNs;
  TakeDirectSignal(main_);
  TickAfter(/*delay_ns=*/0);
  EXPECT_THAT(main_.sent_signals, SizeIs(1));
  TickAfter(kIntervalNs);
  EXPECT_THAT(main_.sent_signals, SizeIs(2));
}

TEST_F(StopHandlerTest, AThreadWhoseCpuIsHeldUpAtEveryStopIsLeftToItsTimerAndTheUserIsToldOnce) {
  Launch();
  InstallTimer(main_);
  EXPECT_EQ(ReadAcrossSignal(15 * kMillisecond), kRunsToSystemCall);
  EXPECT_EQ(ReadAcrossSignal(15 * kMillisecond), kRunsToSystemCall);
  EXPECT_EQ(ReadAcrossSignal(15 * kMillisecond), kRunsFreely);
  TickAfter(kSecond);
  EXPECT_THAT(sink_.notes, ElementsAre(HasSubstr("held up")));
}

TEST_F(StopHandlerTest, AThreadThatOnlyWaitsForACpuStaysWatched) {
  Launch();
  InstallTimer(main_);
  for (int read = 0; read < 10; ++read) EXPECT_EQ(ReadAcrossSignal(10 * kMicrosecond), kRunsToSystemCall);
  EXPECT_THAT(sink_.notes, IsEmpty());
}

TEST_F(StopHandlerTest, AThreadThatBlocksOurSignalIsPutOffOnlyOnce) {
  Launch();
  InstallTimer(main_);
  TickAfter(kMillisecond);
  Enter(main_, kEpollForOneSecond);
  Exit(main_, kFakePid);
  Enter(main_, kEpollForOneSecond);
  EXPECT_EQ(main_.EnteredCall(), kEpollForOneSecond);
}

TEST_F(StopHandlerTest, ASignalThatWasHeldUpByASystemCallGivesNoSampleWhereverItArrives) {
  Launch();
  InstallTimer(main_);
  TickAfter(kMillisecond);
  Enter(main_, kEpollForOneSecond);
  Exit(main_, kFakePid);
  main_.RunOwnCode();
  TakeDirectSignal(main_);
  EXPECT_THAT(sink_.weights, IsEmpty());
}

TEST_F(StopHandlerTest, SystemCallsStayTracedPastTheFastPhaseUntilOurSignalHasArrived) {
  Launch();
  InstallTimer(main_);
  TickAfter(kMillisecond);
  TickAfter(10 * kSecond);
  EXPECT_EQ(TakeTimerSignal(main_), kRunsToSystemCall);
  EXPECT_EQ(TakeDirectSignal(main_), kRunsFreely);
}

TEST_F(StopHandlerTest, TheTimeThatASampleTookIsNotChargedToTheNext) {
  Launch();
  TickAfter(kMillisecond);
  kernel_.now_ns += 200 * kMicrosecond;
  TakeDirectSignal(main_);
  TickAfter(800 * kMicrosecond);
  TakeDirectSignal(main_);
  EXPECT_THAT(sink_.weights, ElementsAre(kMillisecond, 800 * kMicrosecond));
}

TEST_F(StopHandlerTest, AThreadIsNotSignalledOnItsWayBackToARepairedSystemCall) {
  Launch();
  InstallTimer(main_);
  Enter(main_, kEpollForOneSecond);
  main_.shared_pending = SignalBit(SIGCHLD);
  Exit(main_, -EINTR);
  ASSERT_TRUE(main_.ReissuedCall());
  TickAfter(kMillisecond);
  EXPECT_THAT(main_.sent_signals, IsEmpty());
}

TEST_F(StopHandlerTest, ASignalThatFindsTheThreadJustOutOfASystemCallGivesNoSample) {
  Launch();
  InstallTimer(main_);
  Enter(main_, {SYS_read});
  Exit(main_, /*result=*/1);
  TickAfter(kMillisecond);
  TakeDirectSignal(main_);
  EXPECT_THAT(sink_.weights, IsEmpty());
}

TEST_F(StopHandlerTest, TheCLibrarysOwnUseOfOurSignalGoesThrough) {
  LaunchAndSettle();
  siginfo_t info = SignalInfo(kSampleSignal, SI_TKILL);
  info.si_pid = kFakePid;
  EXPECT_EQ(Signal(main_, info), (FakeRestart{PTRACE_CONT, kSampleSignal}));
  EXPECT_THAT(sink_.weights, IsEmpty());
}

TEST_F(StopHandlerTest, ATimedThreadRunsFreelyAndOverrunsAddToTheWeight) {
  LaunchAndSettle();
  TickAfter(kSecond);
  EXPECT_THAT(main_.sent_signals, IsEmpty());
  EXPECT_EQ(TakeTimerSignal(main_), kRunsFreely);
  TakeTimerSignal(main_, /*overruns=*/2);
  EXPECT_THAT(sink_.weights, ElementsAre(kIntervalNs, 3 * kIntervalNs));
}

TEST_F(StopHandlerTest, InTheFastPhaseTheTimerOnlyFillsGaps) {
  Launch();
  InstallTimer(main_);
  TickAfter(kMillisecond);
  TakeDirectSignal(main_);
  TakeTimerSignal(main_);
  kernel_.now_ns += kIntervalNs;
  TakeTimerSignal(main_);
  EXPECT_THAT(sink_.weights, ElementsAre(kMillisecond, kIntervalNs));
}

TEST_F(StopHandlerTest, NewCodeIsFollowedToTheExitAndAFileIsReportedAtOnce) {
  LaunchAndSettle();
  EXPECT_EQ(HitFilter(main_, {SYS_mmap, {0, 4096, PROT_EXEC, MAP_PRIVATE}}), kRunsToSystemCall);
  EXPECT_EQ(Exit(main_, kFakeDataAddress), kRunsFreely);
  EXPECT_EQ(sink_.mapping_reads, 1);

  TakeTimerSignal(main_);
  sink_.mapping_reads = 0;
  kernel_.now_ns += kSecond;
  TakeTimerSignal(main_);
  HitFilter(main_, {SYS_mmap, {0, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS}});
  Exit(main_, kFakeDataAddress);
  EXPECT_EQ(sink_.mapping_reads, 0);
  TakeTimerSignal(main_);
  EXPECT_EQ(sink_.mapping_reads, 1);
}

TEST_F(StopHandlerTest, WithoutAFilterMappingsAreReadAgainAfterAWhile) {
  LaunchAndSettle(Filter::kAbsent);
  TakeTimerSignal(main_);
  TakeTimerSignal(main_);
  EXPECT_EQ(sink_.mapping_reads, 1);
  kernel_.now_ns += kSecond;
  TakeTimerSignal(main_);
  EXPECT_EQ(sink_.mapping_reads, 2);
}

TEST_F(StopHandlerTest, AnIgnoredSignalIsRepairedAtItsOwnStop) {
  LaunchAndSettle();
  EXPECT_EQ(HitFilter(main_, kEpollForOneSecond), kRunsFreely);
  kernel_.now_ns += 400 * kMillisecond;
  main_.Exit(-EINTR);
  EXPECT_EQ(Signal(main_, SignalInfo(SIGWINCH)), (FakeRestart{PTRACE_SYSCALL, SIGWINCH}));
  Enter(main_, main_.ReissuedCall().value_or(SystemCall()));
  EXPECT_EQ(main_.EnteredCall().arguments[3], 600U);
  EXPECT_EQ(Exit(main_, /*result=*/0), kRunsFreely);
  EXPECT_THAT(sink_.notes, IsEmpty());
}

// On a crowded host each stop takes tens of milliseconds.
TEST_F(StopHandlerTest, TheDriversOwnStopsCountAgainstTheTimeoutOfARepairedWait) {
  constexpr uint64_t kStopNs = 20 * kMillisecond;
  LaunchAndSettle();
  Spawn(kFakeChild);
  Spawn(kFakeSibling);
  Enter(main_, kEpollForOneSecond);
  kernel_.now_ns += kStopNs;
  HitFilter(main_, kEpollForOneSecond);
  kernel_.now_ns += 400 * kMillisecond;
  main_.shared_pending = SignalBit(SIGCHLD);
  Exit(main_, -EINTR);
  const SystemCall second_attempt = main_.ReissuedCall().value_or(SystemCall());

  kernel_.now_ns += kStopNs;
  Enter(main_, second_attempt);
  EXPECT_EQ(main_.EnteredCall().arguments[3], 560U);
  kernel_.now_ns += kStopNs;
  HitFilter(main_, main_.EnteredCall());
  EXPECT_EQ(main_.EnteredCall().arguments[3], 540U);
}

TEST_F(StopHandlerTest, AHandledSignalInterruptsAsItShould) {
  LaunchAndSettle();
  main_.caught = SignalBit(SIGWINCH);
  HitFilter(main_, kEpollForOneSecond);
  main_.Exit(-EINTR);
  EXPECT_EQ(Signal(main_, SignalInfo(SIGWINCH)), (FakeRestart{PTRACE_CONT, SIGWINCH}));
  EXPECT_FALSE(main_.ReissuedCall());
}

TEST_F(StopHandlerTest, AWaitIsRepairedAtItsExitWhenAnotherThreadTookTheSignal) {
  LaunchAndSettle();
  FakeThread& sibling = Spawn(kFakeSibling);
  Signal(sibling, SignalInfo(SIGWINCH));
  EXPECT_EQ(HitFilter(main_, kEpollForOneSecond), kRunsToSystemCall);
  Signal(sibling, SignalInfo(SIGWINCH));
  Exit(main_, -EINTR);
  EXPECT_EQ(main_.ReissuedCall(), kEpollForOneSecond);
}

TEST_F(StopHandlerTest, ASignalThatIsTakenBetweenTheEntryAndTheFiltersStopCounts) {
  LaunchAndSettle();
  Spawn(kFakeChild);
  FakeThread& sibling = Spawn(kFakeSibling);
  Enter(main_, kEpollForOneSecond);
  Signal(sibling, SignalInfo(SIGCHLD));
  HitFilter(main_, kEpollForOneSecond);
  Exit(main_, -EINTR);
  EXPECT_EQ(main_.ReissuedCall(), kEpollForOneSecond);
}

TEST_F(StopHandlerTest, AfterRunningFreelyTheNextSystemCallStopIsAnEntry) {
  LaunchAndSettle();
  Spawn(kFakeChild);
  FakeThread& sibling = kernel_.Add(kFakeSibling);
  Event(sibling, PTRACE_EVENT_STOP);
  ASSERT_EQ(Event(main_, PTRACE_EVENT_STOP), kRunsToSystemCall);
  Enter(main_, kEpollForOneSecond);
  Signal(sibling, SignalInfo(SIGCHLD));
  Exit(main_, -EINTR);
  EXPECT_EQ(main_.ReissuedCall(), kEpollForOneSecond);
}

TEST_F(StopHandlerTest, AWaitDoesNotLoseTheTimeOfAnEarlierOneThatLookedTheSame) {
  Launch(Filter::kAbsent);
  InstallTimer(main_);
  Enter(main_, kEpollForOneSecond);
  TickAfter(10 * kSecond);
  ASSERT_EQ(Exit(main_, /*result=*/0), kRunsFreely);
  main_.Enter(kEpollForOneSecond);
  main_.Exit(-EINTR);
  Signal(main_, SignalInfo(SIGWINCH));
  EXPECT_EQ(main_.ReissuedCall(), kEpollForOneSecond);
}

TEST_F(StopHandlerTest, AnInterruptionWithNoIgnoredSignalBehindItStands) {
  LaunchAndSettle();
  FakeThread& sibling = Spawn(kFakeSibling);
  Signal(sibling, SignalInfo(SIGWINCH));
  TakeTimerSignal(main_);
  HitFilter(main_, kEpollForOneSecond);
  Exit(main_, -EINTR);
  EXPECT_FALSE(main_.ReissuedCall());
}

TEST_F(StopHandlerTest, AGroupStopHoldsTheThreadAndItsInterruptionStands) {
  LaunchAndSettle();
  HitFilter(main_, kEpollForOneSecond);
  main_.Exit(-EINTR);
  EXPECT_EQ(Event(main_, PTRACE_EVENT_STOP, SIGTSTP), FakeRestart{PTRACE_LISTEN});
  EXPECT_EQ(Event(main_, PTRACE_EVENT_STOP), kRunsFreely);
  EXPECT_EQ(Signal(main_, SignalInfo(SIGCONT)), (FakeRestart{PTRACE_CONT, SIGCONT}));
  EXPECT_FALSE(main_.ReissuedCall());

  // Only that one signal is excused.
  main_.Enter({SYS_recvfrom});
  main_.Exit(-EINTR);
  Signal(main_, SignalInfo(SIGWINCH));
  EXPECT_TRUE(main_.ReissuedCall());
  EXPECT_THAT(sink_.notes, ElementsAre(HasSubstr("had a timeout, such as a socket's, begin again")));
}

TEST_F(StopHandlerTest, WithoutSeizeAGroupStopEndsWhenSigcontIsPending) {
  Launch(Filter::kAbsent, AttachMethod::kAttach);
  main_.is_in_unseized_group_stop = true;
  EXPECT_EQ(Signal(main_, SignalInfo(SIGTSTP)), kLeftStopped);
  TickAfter(kMillisecond);
  EXPECT_THAT(main_.restarts, IsEmpty());
  EXPECT_THAT(main_.sent_signals, IsEmpty());
  main_.shared_pending = SignalBit(SIGCONT);
  TickAfter(kMillisecond);
  EXPECT_THAT(main_.restarts, ElementsAre(kRunsToSystemCall));
}

TEST_F(StopHandlerTest, WithoutSeizeOnlyANewThreadsFirstSigstopIsSwallowed) {
  Launch(Filter::kAbsent, AttachMethod::kAttach);
  FakeThread& sibling = kernel_.Add(kFakeSibling);
  EXPECT_EQ(Signal(sibling, SignalInfo(SIGSTOP)), kRunsToSystemCall);
  EXPECT_EQ(Signal(sibling, SignalInfo(SIGSTOP)), (FakeRestart{PTRACE_SYSCALL, SIGSTOP}));
}

TEST_F(StopHandlerTest, ANewThreadIsReportedOnceWhicheverStopComesFirst) {
  Launch();
  Spawn(kFakeSibling);
  FakeThread& child = kernel_.Add(kFakeChild, kFakePid);
  child.tracer_pid = getpid();
  main_.event_tid = kFakeChild.tid;
  Event(main_, PTRACE_EVENT_FORK);
  EXPECT_THAT(sink_.forked_tids, ElementsAre(kFakeSibling.tid, kFakeChild.tid));
  EXPECT_EQ(Event(child, PTRACE_EVENT_STOP), kRunsToSystemCall);
  EXPECT_EQ(sink_.forked_tids.size(), 2U);
}

TEST_F(StopHandlerTest, AChildThatHasComeAndGoneBeforeItsParentsEventIsNotAddedAgain) {
  Launch();
  FakeThread& child = kernel_.Add(kFakeChild, kFakePid);
  Event(child, PTRACE_EVENT_STOP);
  End(child);
  main_.event_tid = kFakeChild.tid;
  Event(main_, PTRACE_EVENT_FORK);
  EXPECT_THAT(sink_.forked_tids, ElementsAre(kFakeChild.tid));
}

TEST_F(StopHandlerTest, TheNextNewThreadDeletesTheTimerOfOneThatHasEnded) {
  LaunchAndSettle();
  FakeThread& first = Spawn(kFakeSibling);
  EXPECT_EQ(InstallTimer(first, /*timer_id=*/5), kRunsFreely);
  End(first);
  FakeThread& second = Spawn(kFakeSibling);
  Enter(second, {SYS_read});
  EXPECT_EQ(second.EnteredCall(), (SystemCall{SYS_timer_delete, {5}}));
}

TEST_F(StopHandlerTest, AnExecInAnotherThreadEndsThatThreadAndTakesANewTimer) {
  LaunchAndSettle();
  Spawn(kFakeSibling);
  main_.event_tid = kFakeSibling.tid;
  EXPECT_EQ(Event(main_, PTRACE_EVENT_EXEC), kRunsToSystemCall);
  EXPECT_THAT(sink_.ended_tids, ElementsAre(kFakeSibling.tid));
  Exit(main_, /*result=*/0);
  EXPECT_EQ(InstallTimer(main_), kRunsFreely);
}

TEST_F(StopHandlerTest, ASandboxedThreadGetsNoTimerAndItsGapIsReportedOnce) {
  LaunchAndSettle();
  FakeThread& sandboxed = kernel_.Add(kFakeSibling);
  sandboxed.filter_count = 1;
  Event(sandboxed, PTRACE_EVENT_STOP);
  for (const uint64_t run_ms : {10, 200, 300}) {
    Enter(sandboxed, {SYS_read});
    EXPECT_EQ(sandboxed.EnteredCall().number, SYS_read);
    Exit(sandboxed, /*result=*/0);
    sandboxed.RunOwnCode();
    sandboxed.run_ns = run_ms * kMillisecond;
    TickAfter(kIntervalNs);
    EXPECT_EQ(TakeDirectSignal(sandboxed), kRunsToSystemCall);
    EXPECT_EQ(sink_.gaps.size(), run_ms < 100 ? 0U : 1U);
  }
  EXPECT_THAT(sink_.gaps, ElementsAre(GapCause::kNoTimer));
}

TEST_F(StopHandlerTest, A32BitProgramAndItsChildrenRunFreelyAsAGap) {
  main_.is_32_bit = true;
  Launch(Filter::kAbsent);
  EXPECT_THAT(main_.restarts, ElementsAre(kRunsFreely));
  EXPECT_THAT(sink_.gaps, ElementsAre(GapCause::k32Bit));
  EXPECT_THAT(Spawn(kFakeChild).restarts, ElementsAre(kRunsFreely));
}

TEST_F(StopHandlerTest, OnlyPtraceOnOneOfOurTraceesIsReported) {
  LaunchAndSettle();
  HitFilter(main_, {SYS_ptrace, {PTRACE_ATTACH, kFakeChild.tid}});
  EXPECT_THAT(sink_.notes, IsEmpty());
  Spawn(kFakeChild);
  HitFilter(main_, {SYS_ptrace, {PTRACE_ATTACH, kFakeChild.tid}});
  EXPECT_THAT(sink_.notes, ElementsAre(HasSubstr("could not use ptrace")));
}

// How a timed thread is restarted once it has a child, whose end will send it a signal that it ignores.
class ParentOnMachine : TracedApp {
 public:
  using TracedApp::Filter;

  ParentOnMachine(const FakeMachine& machine, Filter filter) : TracedApp(machine) {
    LaunchAndSettle(filter);
    Spawn(kFakeChild);
  }
  void AddThread() { Spawn(kFakeSibling); }
  FakeRestart Restart() { return TakeTimerSignal(main_); }
};

TEST(StopHandlerParents, SystemCallsAreTracedOnlyIfTheSignalsOwnStopCouldNotRepairThem) {
  using Filter = ParentOnMachine::Filter;
  ParentOnMachine parent(kFakeX86, Filter::kInstalled);
  EXPECT_EQ(parent.Restart(), kRunsFreely);
  parent.AddThread();
  EXPECT_EQ(parent.Restart(), kRunsToSystemCall);
  EXPECT_EQ(ParentOnMachine(kFakeX86, Filter::kAbsent).Restart(), kRunsToSystemCall);
  EXPECT_EQ(ParentOnMachine(kFakeArm, Filter::kInstalled).Restart(), kRunsToSystemCall);
}

}  // namespace
}  // namespace xprof
