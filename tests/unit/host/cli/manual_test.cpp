// The man page and the shell completion, which are made from the table of options.
#include "host/cli/manual.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "host/cli/completion.h"
#include "host/cli/options.h"

namespace xprof {
namespace {

using testing::HasSubstr;

TEST(OptionTable, NoTwoOptionsShareANameOrAShortName) {
  std::set<std::string_view> names;
  for (const Option& option : Options()) {
    EXPECT_TRUE(names.insert(option.name).second) << option.name;
    if (option.short_name.empty()) continue;
    EXPECT_TRUE(names.insert(option.short_name).second) << option.short_name;
  }
}

TEST(OptionTable, TheManPageEscapesDashesSoThatOptionsCanBeCopied) {
  EXPECT_THAT(ManPage(), HasSubstr(R"(\fB\&\-result\-dir, \-r\fR \fI\&DIR\fR)"));
}

TEST(OptionTable, TheManPageSaysWhichOptionsOfVtuneAreIgnoredAndWhichRefused) {
  EXPECT_THAT(ManPage(), HasSubstr("Ignored: xprof keeps no log"));
  EXPECT_THAT(ManPage(), HasSubstr("Refused: the whole run is kept"));
}

TEST(OptionTable, TheShellCompletesEachKindOfValue) {
  const std::string script = BashCompletion();
  EXPECT_THAT(script, HasSubstr("-result-dir|--result-dir|-r) choices=(-d) ;;"));
  EXPECT_THAT(script, HasSubstr("-format|--format) choices=(-W 'text csv json html xml') ;;"));
  EXPECT_THAT(script, HasSubstr("-report|--report|-R) choices=(-W 'summary hotspots "));
  EXPECT_THAT(script, testing::Not(HasSubstr("-ring-buffer")));
}

}  // namespace
}  // namespace xprof
