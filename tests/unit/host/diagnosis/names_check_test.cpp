#include <gmock/gmock.h>

#include "host/diagnosis/checks/checks.h"
#include "tests/unit/scripted_stream.h"

namespace xprof {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A scripted run of a program with names, to which each test adds modules without.
class MissingNames : public testing::Test {
 protected:
  void RunWithNames(uint32_t samples) {
    ScriptedStream stream;
    for (uint32_t sample = 0; sample < samples; ++sample) stream.Add({0}, kMillisecond);
    profile_.emplace(ScriptedStream::Read(stream.Finish()));
  }

  // `symbols` is null for a module that was not resolved.
  void AddModule(const ImageRecord& record, const ImageSymbols* symbols, uint32_t samples) {
    Profile& profile = *profile_;
    const auto next = [](const auto& list) { return static_cast<uint32_t>(list.size()); };
    const uint32_t frame = next(profile.frames);
    profile.frames.push_back({next(profile.images), 0, 0, next(profile.sites), 1});
    profile.sites.push_back({frame, next(profile.functions), 0, 0});
    profile.functions.push_back({&unnamed_, next(profile.images), 0, true});
    profile.images.push_back({record, symbols});
    Sample sample = profile.samples.front();
    sample.stack = next(profile.stacks);
    sample.count = samples;
    profile.stacks.push_back({kRootStack, frame});
    profile.samples.push_back(sample);
    profile.metrics[0].sample_count += samples;
  }

  void AddStripped(const std::string& path, uint32_t samples) {
    AddModule({0, ImageKind::kFile, path, "abcd"}, &stripped_, samples);
  }

  std::vector<std::string> Notes() const {
    Findings findings;
    CheckSymbols(*profile_, findings);
    std::vector<std::string> texts;
    for (const NoteRecord& finding : findings) {
      EXPECT_EQ(finding.severity, Severity::kNote);
      texts.push_back(finding.text);
    }
    return texts;
  }

  FunctionSymbol unnamed_{.is_named = false};
  ImageSymbols stripped_;
  std::optional<Profile> profile_;
};

TEST_F(MissingNames, AShortRunOfASystemProgramGetsNoNote) {
  RunWithNames(40);
  AddStripped("/usr/bin/ls", 60);
  AddModule({0, ImageKind::kKernel, "vmlinux"}, nullptr, 100);
  EXPECT_THAT(Notes(), IsEmpty());
}

TEST_F(MissingNames, ASmallShareOfSystemCodeGetsNoNote) {
  RunWithNames(4000);
  AddStripped("/usr/lib/libz.so.1", 1000);
  EXPECT_THAT(Notes(), IsEmpty());
}

TEST_F(MissingNames, ASystemProgramThatHidesMuchOfARealProfileIsNamed) {
  RunWithNames(100);
  AddStripped("/usr/bin/xz", 900);
  EXPECT_THAT(Notes(),
              ElementsAre(AllOf(HasSubstr("xz (90 % of the samples; stripped)"), HasSubstr("-finalize"))));
}

TEST_F(MissingNames, TheUsersOwnCodeIsNamedSooner) {
  RunWithNames(90);
  AddStripped("/home/me/app", 10);
  EXPECT_THAT(Notes(), ElementsAre(HasSubstr("Symbols are missing for app (10 %")));
}

TEST_F(MissingNames, SmallModulesAddUp) {
  RunWithNames(100);
  for (int index = 0; index < 100; ++index) AddStripped("/job/test" + std::to_string(index), 1);
  EXPECT_THAT(Notes(), ElementsAre(HasSubstr("100 small modules (50 %")));
}

TEST_F(MissingNames, EachCauseGetsOnlyItsOwnRemedy) {
  RunWithNames(10);
  AddModule({0, ImageKind::kKernel, "vmlinux"}, nullptr, 400);
  AddModule({0, ImageKind::kAnonymous, "[Dynamic code]"}, nullptr, 300);
  AddModule({0, ImageKind::kUnmapped, "[Unknown]"}, nullptr, 200);
  AddStripped("/home/me/app", 100);
  const auto no_search = Not(HasSubstr("-search-dir"));
  EXPECT_THAT(Notes(), ElementsAre(AllOf(HasSubstr("kptr_restrict"), no_search),
                                   AllOf(HasSubstr("perf map"), no_search),
                                   testing::EndsWith("outside every known mapping)."),
                                   AllOf(HasSubstr("app ("), HasSubstr("-finalize -search-dir"))));
}

TEST_F(MissingNames, NoSearchIsOfferedWhereNoFileCouldBeRecognised) {
  RunWithNames(10);
  stripped_.is_beyond_debug_files = true;
  AddStripped("/home/me/app", 100);
  ImageRecord unreadable{0, ImageKind::kFile, "/home/me/secret"};
  unreadable.problem = "permission denied";
  AddModule(unreadable, nullptr, 50);
  EXPECT_THAT(Notes(), ElementsAre(testing::EndsWith("no build id). Profile a build that is not stripped."),
                                   testing::EndsWith("permission denied).")));
}

TEST_F(MissingNames, AnImportIsNotToldToChangeTheTarget) {
  RunWithNames(10);
  profile_->manifest.analysis = "import";
  AddModule({0, ImageKind::kKernel, "vmlinux"}, nullptr, 400);
  AddModule({0, ImageKind::kFile, "/home/me/app"}, nullptr, 300);
  EXPECT_THAT(Notes(),
              ElementsAre(HasSubstr("in the boot that made it"), HasSubstr("Import the recording again")));
}

TEST_F(MissingNames, DeferredSymbolsAndStandInsAreNotMissing) {
  RunWithNames(10);
  AddModule({0, ImageKind::kFile, "/home/me/app", "abcd"}, nullptr, 400);
  AddModule({0, ImageKind::kNamed, "[Unknown]"}, nullptr, 400);
  EXPECT_THAT(Notes(), IsEmpty());
}

}  // namespace
}  // namespace xprof
