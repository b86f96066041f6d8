// Each expectation is also put to OpenSSH: `ssh -G` prints its settings and connects to nothing.
#include "host/remote/ssh_config.h"

#include <gtest/gtest.h>

#include <cstdio>

#include "host/base/escape.h"
#include "host/base/handle.h"
#include "target/base/text.h"
#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

class SshConfiguration : public testing::Test {
 protected:
  void Configure(const std::string& text) { file_ = scratch_.Write("config", text); }

  // An empty `expected` means that the setting is absent.
  void ExpectSetting(const std::string& alias, const std::string& keyword,
                     const std::string& expected) const {
    EXPECT_EQ(ReadSshSettings(file_, alias)[keyword], expected) << alias;
    EXPECT_EQ(AskOpenSsh(alias, keyword), expected) << alias << ", according to OpenSSH";
  }

  const ScratchDirectory scratch_;
  std::string file_;

 private:
  std::string AskOpenSsh(const std::string& alias, const std::string& keyword) const {
    const std::string command = ShellCommand({"ssh", "-G", "-T", "-F", file_, alias});
    const Handle<FILE, pclose> ssh(popen(command.c_str(), "r"));
    return Between(ReadToEnd(fileno(ssh.get()), SIZE_MAX), "\n" + keyword + " ", "\n");
  }
};

TEST_F(SshConfiguration, TheFirstValueWins) {
  Configure("Host card\n ConnectTimeout 3\nHost *\n ConnectTimeout 9\n");
  ExpectSetting("card", "connecttimeout", "3");
  ExpectSetting("node", "connecttimeout", "9");
}

TEST_F(SshConfiguration, ANegatedPatternExcludesAHost) {
  Configure("Host mic? !mic1\n ProxyJump gate\n");
  ExpectSetting("mic0", "proxyjump", "gate");
  ExpectSetting("mic1", "proxyjump", "");
}

TEST_F(SshConfiguration, KeywordsTakeAnyCaseAnEqualsSignQuotesAndComments) {
  Configure("# BatchMode no\nHOST=card # The first one.\n\tbatchMODE = \"Yes\"\n");
  ExpectSetting("card", "batchmode", "yes");
  ExpectSetting("first", "proxyjump", "");
}

TEST_F(SshConfiguration, AProxyCommandIsTheRestOfItsLine) {
  Configure("ProxyCommand nc -X 5 %h \"%p\"\n");
  ExpectSetting("card", "proxycommand", "nc -X 5 %h \"%p\"");
}

TEST_F(SshConfiguration, TheFirstKindOfProxyExcludesTheOther) {
  Configure("Host card\n ProxyCommand nc %h %p\nHost *\n ProxyJump Gate\n");
  ExpectSetting("card", "proxyjump", "");
  ExpectSetting("node", "proxyjump", "Gate");
}

TEST_F(SshConfiguration, MatchHostSeesTheRealNameAndOriginalHostTheAlias) {
  Configure(
      "Host card\n HostName real\nMatch host card\n ProxyJump wrong\n"
      "Match host other,real originalhost card\n ProxyJump right\nMatch all\n ProxyJump last\n");
  ExpectSetting("card", "proxyjump", "right");
  ExpectSetting("real", "proxyjump", "last");
}

TEST_F(SshConfiguration, AnIncludeCountsOnlyWhereItsSectionApplies) {
  const fs::path part = scratch_.Write("parts/a.conf", "ProxyJump gate\n");
  fs::permissions(part, fs::perms::owner_read);  // OpenSSH refuses a file that others may write.
  Configure("Host card\n Include " + (scratch_ / "parts/*.conf").string() + "\n");
  ExpectSetting("card", "proxyjump", "gate");
  ExpectSetting("node", "proxyjump", "");
}

// OpenSSH gives up on this file.
TEST_F(SshConfiguration, AFileThatIncludesItselfEnds) {
  Configure("Include " + (scratch_ / "config").string() + "\nProxyJump gate\n");
  EXPECT_EQ(ReadSshSettings(file_, "card")["proxyjump"], "gate");
}

}  // namespace
}  // namespace xprof
