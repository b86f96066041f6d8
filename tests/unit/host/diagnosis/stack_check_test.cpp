// What a profile says about its incomplete stacks.
#include <gmock/gmock.h>

#include "host/diagnosis/checks/checks.h"
#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

// Every stack is f1 calling f2, in /app, under perf_event. A test then says what that image is.
class CutStackFinding : public testing::Test {
 protected:
  void Record(size_t count, size_t cut_count, StackEnd end = StackEnd::kNoUnwindInfo) {
    ScriptedStream script;
    for (size_t index = 0; index < count; ++index) script.Add({1, 2}, kMillisecond);
    profile_.emplace(ScriptedStream::Read(script.Finish()));
    stream().description.driver = "perf_event";

    const StackNode callee = profile_->stacks[profile_->samples[0].stack];
    const uint32_t outermost = profile_->stacks[callee.parent].frame;
    const auto first_new = static_cast<uint32_t>(profile_->stacks.size());
    profile_->stacks.push_back({kSkippedStack, outermost});
    profile_->stacks.push_back({first_new, callee.frame});
    for (size_t index = 0; index < cut_count; ++index) {
      profile_->samples[index].stack = first_new + 1;
      profile_->samples[index].end = end;
    }
    outermost_frame_ = outermost;
  }

  StreamInfo& stream() { return profile_->streams[0]; }
  ImageRecord& image() { return profile_->images[profile_->frames[outermost_frame_].image].record; }

  Findings Check() const {
    Findings findings;
    CheckStacks(*profile_, findings);
    return findings;
  }

  void ExpectFinding(Severity severity, const std::string& phrase) const {
    const Findings findings = Check();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].severity, severity);
    EXPECT_EQ(findings[0].topic, NoteTopic::kCallers);
    EXPECT_THAT(findings[0].text, testing::HasSubstr(phrase));
  }

  void ExpectWarningWithoutCompilerAdvice(const std::string& phrase) const {
    ExpectFinding(Severity::kWarning, phrase);
    EXPECT_THAT(Check().at(0).text, testing::Not(testing::ContainsRegex(" -f|\\.cfi|-search-dir")));
  }

  std::optional<Profile> profile_;
  uint32_t outermost_frame_ = 0;
};

TEST_F(CutStackFinding, AFewAreNothing) {
  Record(1000, 15);
  EXPECT_THAT(Check(), testing::IsEmpty());
  Record(10, 4);
  EXPECT_THAT(Check(), testing::IsEmpty());
}

TEST_F(CutStackFinding, ASmallShareOrAShortRunIsANote) {
  Record(1000, 60);
  ExpectFinding(Severity::kNote, "6.0 % of CPU Time");
  Record(30, 12);
  ExpectFinding(Severity::kNote, "40.0 % of CPU Time");
}

TEST_F(CutStackFinding, ALargeShareIsAWarningThatNamesTheModuleAndARemedy) {
  Record(200, 50);
  ExpectFinding(Severity::kWarning, "Most of them end in app, ");
  ExpectFinding(Severity::kWarning, "-fasynchronous-unwind-tables");
}

TEST_F(CutStackFinding, TheSystemsCodeIsAWarningOnlyInALongRun) {
  Record(150, 150);
  image().path = "/bin/busybox";
  ExpectFinding(Severity::kNote, "end in busybox, which came with the system");
  Record(1000, 900);
  image().path = "/lib/ld-musl-x86_64.so.1";
  ExpectWarningWithoutCompilerAdvice("end in ld-musl-x86_64.so.1, which came with the system");
}

TEST_F(CutStackFinding, NoCompilerOptionHelpsTheVdsoOrGeneratedCode) {
  Record(1000, 500);
  image().kind = ImageKind::kVdso;
  ExpectWarningWithoutCompilerAdvice("the kernel's own code");
  image().kind = ImageKind::kAnonymous;
  ExpectWarningWithoutCompilerAdvice("generated code");
}

TEST_F(CutStackFinding, NorGo) {
  Record(1000, 500);
  profile_->symbols.begin()->second.functions[0].linkage_name = "runtime.main";
  ExpectWarningWithoutCompilerAdvice("Go's function table");
}

TEST_F(CutStackFinding, NorAFileThatCouldNotBeRead) {
  Record(1000, 500, StackEnd::kUnreadableCode);
  ExpectWarningWithoutCompilerAdvice("could not be read");
  Record(1000, 500);
  image().identity.clear();
  ExpectWarningWithoutCompilerAdvice("could not be read");
}

TEST_F(CutStackFinding, NorA32BitProgram) {
  Record(1000, 1000);
  profile_->processes[0].name = "a-name-that-is-";
  stream().gaps.push_back({GapCause::k32Bit, "/opt/a-name-that-is-long"});
  ExpectWarningWithoutCompilerAdvice("32-bit");
  profile_->processes[0].name = "another";
  ExpectFinding(Severity::kWarning, "-fasynchronous-unwind-tables");
}

TEST_F(CutStackFinding, DeepStacksHaveTheReasonWhyTheirThreadWasNotStopped) {
  Record(1000, 500, StackEnd::kCopyExhausted);
  ExpectWarningWithoutCompilerAdvice("inside a system call, an interrupt or the scheduler");
  stream().notes.push_back({Severity::kNote, "It has a sanitizer.", NoteTopic::kCallers});
  ExpectWarningWithoutCompilerAdvice("could not be stopped");
  stream().exit.reset();
  ExpectWarningWithoutCompilerAdvice("attaches");
}

// A result does not tell the two apart, and a shallow stack must not be called deep.
TEST_F(CutStackFinding, BothEndsOfTheKernelsCopyAreNamed) {
  Record(1000, 500, StackEnd::kCopyExhausted);
  ExpectWarningWithoutCompilerAdvice("ends at its size or at an untouched page");
}

TEST_F(CutStackFinding, AStaleStackPointerIsNotBlamedOnUnwindData) {
  Record(1000, 500, StackEnd::kStaleStackPointer);
  ExpectWarningWithoutCompilerAdvice("stale stack pointer. Linux 4.1");
}

TEST_F(CutStackFinding, OnlyAnAttachedProcessIsToldToTradeFramePointersForStops) {
  Record(1000, 500, StackEnd::kFramePointers);
  stream().has_end = true;
  stream().exit.reset();
  stream().description.command = {"server"};
  ExpectFinding(Severity::kWarning, "stop-attached-process=true");
  stream().description.command = {};
  ExpectFinding(Severity::kWarning, "-fno-omit-frame-pointer");
  stream().description.is_offload_target = true;
  ExpectFinding(Severity::kWarning, "launch the card's program with -target");
}

TEST_F(CutStackFinding, AnImportIsToldHowToRecord) {
  Record(1000, 500, StackEnd::kCopyExhausted);
  profile_->manifest.analysis = "import";
  ExpectWarningWithoutCompilerAdvice("--call-graph dwarf,65528");
}

TEST_F(CutStackFinding, ACutThatWasAskedForIsNoWarning) {
  Record(1000, 1000, StackEnd::kCapped);
  ExpectFinding(Severity::kNote, "size that was asked for");
}

}  // namespace
}  // namespace xprof
