#include "host/load/open_profile.h"

#include <gtest/gtest.h>

#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

// A result with one sample, of a binary that is nowhere to be found.
class OpeningAResult : public testing::Test {
 protected:
  OpeningAResult() {
    made::Stream stream({.app_path = (directory_.path() / "deleted").string()});
    stream.Cpu({made::kMain}, 1);
    AtomicFile file(result_.StreamPath(0));
    file.Write(stream.Bytes());
    file.Commit();
  }

  static std::string NameIn(const Profile& profile) {
    return made::StackText(profile, profile.samples.at(0));
  }

  const TemporaryDirectory directory_{{testing::TempDir()}};
  const ResultDir result_ = ResultDir::Create((directory_.path() / "result").string(), "hs", {"hotspots"});
};

TEST_F(OpeningAResult, APeekResolvesNothing) {
  const Profile profile = PeekAtProfile(result_);
  EXPECT_TRUE(profile.symbols.empty());
  EXPECT_EQ(NameIn(profile), "[deleted]");
}

TEST_F(OpeningAResult, ResolvingAgainKeepsTheNamesOfABinaryThatIsGone) {
  Profile with_names = made::Load({});
  for (auto& [identity, symbols] : with_names.symbols) symbols.identity = identity;
  StoreSymbols(with_names, result_);
  EXPECT_EQ(NameIn(ResolveProfile(result_, ImageStore({}))), "main");
}

}  // namespace
}  // namespace xprof
