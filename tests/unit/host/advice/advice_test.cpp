#include "host/advice/advice.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/report/advice_report.h"
#include "host/report/summary.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A run of one second. A frame in the library "kernel" is the kernel's.
class AdviceTest : public testing::Test {
 protected:
  void AddMs(const std::string& frames, uint64_t milliseconds) {
    made_.Add(frames, milliseconds * kMillisecond);
    made_.profile.streams[0].totals[0].sampled += milliseconds * kMillisecond;
    for (ImageInfo& image : made_.profile.images) {
      if (image.record.path.ends_with("/kernel")) image.record.kind = ImageKind::kKernel;
    }
  }

  Activity ActivityOf(const std::string& frames) {
    AddMs(frames, 1);
    return ActivityOfStacks(made_.profile)[made_.profile.samples.back().stack].activity;
  }

  std::vector<Finding> Findings() const { return Advise(MeasureTimeUse(made_.profile).value()); }

  std::vector<std::string> Rules() const {
    std::vector<std::string> rules;
    for (const Finding& finding : Findings()) rules.push_back(finding.text.substr(0, finding.text.find(':')));
    return rules;
  }

  MadeProfile made_;
};

TEST_F(AdviceTest, TheKernelAndTheCLibraryDoWhatTheirCallerDoes) {
  const std::pair<const char*, Activity> cases[] = {
      {"main qsort@libc.so.6 compare", Activity::kOwnCode},
      {"main memcpy@libc.so.6", Activity::kLibrary},
      {"main memcpy@libc.so.6 asm_exc_page_fault@kernel clear_page@kernel", Activity::kPageFault},
      {"main el0t_64_sync@kernel el0_da@kernel do_mem_abort@kernel", Activity::kPageFault},
      {"main read@libc.so.6 do_syscall_64@kernel handle_mm_fault@kernel", Activity::kSystemCall},
      {"main read@libc.so.6", Activity::kSystemCall},  // The line above has shown what it is.
      {"main asm_sysvec_apic_timer_interrupt@kernel", Activity::kOtherKernel},
      {"main free@libc.so.6 munmap@libc.so.6 do_syscall_64@kernel", Activity::kAllocation},
      {"main __libc_malloc sysmalloc", Activity::kAllocation},
      {"main ___pthread_mutex_lock@libc.so.6 do_syscall_64@kernel", Activity::kLock},
      {"main GOMP_parallel@libgomp.so.1 body", Activity::kOwnCode},
      {"main GOMP_barrier@libgomp.so.1 pthread_mutex_lock@libc.so.6", Activity::kOpenMpWaiting},
      {"main PMPI_Send@libmpi.so.40 malloc@libc.so.6", Activity::kMpi},
  };
  for (const auto& [frames, activity] : cases) EXPECT_EQ(ActivityOf(frames), activity) << frames;
}

TEST_F(AdviceTest, FindingsComeLargestFirstWithTheirPlace) {
  AddMs("main:5 grow:20 malloc@libc.so.6", 150);
  AddMs("main:6 malloc@libc.so.6", 50);
  AddMs("main:7 PMPI_Wait@libmpi.so.40", 450);
  AddMs("main:8", 350);
  EXPECT_THAT(Rules(), ElementsAre("MPI", "Allocation"));
  EXPECT_EQ(Findings()[1].time_ns, 200 * kMillisecond);
  EXPECT_EQ(Findings()[1].where, "app.c:20 in grow");
}

TEST_F(AdviceTest, APlaceHasALineIfAnyCallerHasOne) {
  AddMs("main:5 strdup malloc", 1000);
  EXPECT_EQ(Findings().at(0).where, "app.c:5 in main");
}

TEST_F(AdviceTest, ASmallShareIsNoFinding) {
  AddMs("main malloc@libc.so.6", 90);
  AddMs("main", 910);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(AdviceTest, NorIsAnyShareOfAFewSamples) {
  made_.profile.streams[0].end.time_ns = 40 * kMillisecond;
  AddMs("main malloc@libc.so.6", 40);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(AdviceTest, TimeInATunedLibraryIsNoFinding) {
  AddMs("main dgemm_@libopenblas.so.0 memcpy@libc.so.6", 1000);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(AdviceTest, AHelperNeedsSeveralCallersOfWhichNoneStandsOut) {
  for (const char* caller : {"a", "b", "c"}) AddMs(std::string("main ") + caller + " helper", 300);
  EXPECT_THAT(Rules(), ElementsAre("Hot helper"));
  AddMs("main a helper", 2000);
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(AdviceTest, TheProgramIsNotBlamedForPausesOrForTheProfiler) {
  AddMs("main", 200);
  EXPECT_THAT(Rules(), ElementsAre("Not running"));
  StreamInfo& stream = made_.profile.streams[0];
  stream.trial_builds.push_back({.start_ns = 0, .end_ns = 400 * kMillisecond});
  stream.pauses.push_back({.time_ns = 600 * kMillisecond, .is_paused = true});
  EXPECT_THAT(Rules(), IsEmpty());
}

TEST_F(AdviceTest, ANameFromTheProgramStaysOneWordOfACommand) {
  for (const char* caller : {"a", "b", "c"}) AddMs(std::string("main ") + caller + " f<$(x)>", 333);
  EXPECT_THAT(Findings().at(0).next_step, HasSubstr("-source-object 'function=f<$(x)>'"));
}

TEST_F(AdviceTest, TheSummaryHasTheFirstThreeUnlessItIsToldNotTo) {
  AddMs("main PMPI_Wait@libmpi.so.40", 300);
  AddMs("main GOMP_barrier@libgomp.so.1", 290);
  AddMs("main malloc@libc.so.6", 210);
  AddMs("main pthread_spin_lock@libc.so.6", 200);
  EXPECT_THAT(made_.Report(WriteAdvice), HasSubstr("Locks: "));
  const std::string summary = made_.Report(WriteSummary);
  EXPECT_THAT(summary, testing::AllOf(HasSubstr("Allocation: "), Not(HasSubstr("Locks: "))));
  EXPECT_THAT(summary, HasSubstr("1,CPU Time,1.000000\n2,Allocation Time,0.210000\n2,Lock Time,0.200000\n"));
  made_.options.shows_advice = false;
  EXPECT_THAT(made_.Report(WriteSummary), Not(HasSubstr("Advice")));
}

}  // namespace
}  // namespace xprof
