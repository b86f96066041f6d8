// These ask the real ssh, which connects to nothing under -G.
#include "host/remote/ssh_settings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/remote/libssh_options.h"
#include "tests/unit/host/base/scratch_directory.h"
#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SshConfiguration : public testing::Test {
 protected:
  SshSettings Read(const std::string& text, const std::string& target = "card") const {
    return SshSettings::AskOpenSsh({TargetName::Parse(target), scratch_.Write("config", text)}).value();
  }

  std::string LackUnder(const std::string& text) const {
    return ErrorThrownBy([&] { CheckLibsshCanHeed(Read(text)); }).what();
  }

  const ScratchDirectory scratch_;
  const std::string directory_ = scratch_.path();
};

TEST_F(SshConfiguration, TheUserOfTheTargetNameCountsForMatch) {
  const std::string text = "Match user ann\n ProxyJump gate\n";
  EXPECT_EQ(Read(text, "ann@card").Value("proxyjump"), "gate");
  EXPECT_FALSE(Read(text, "bob@card").IsOn("proxyjump"));
}

TEST_F(SshConfiguration, AFaultInTheFileIsQuoted) {
  EXPECT_THAT(ErrorThrownBy([&] { Read("Host card\n Prot 22\n"); }).what(),
              HasSubstr("line 2: Bad configuration option: prot"));
}

TEST_F(SshConfiguration, AHostNameThatBeginsWithADashIsNoOption) {
  const SshDestination destination{.name = {.host = "-V"}, .config = "/dev/null"};
  EXPECT_THAT(destination.SshArguments(), ElementsAre("-F", "/dev/null", "--", "-V"));
}

TEST_F(SshConfiguration, TokensAreExpanded) {
  const fs::path key = scratch_.Write("ann-real-22-card-%", "");
  const SshSettings settings =
      Read("HostName real\nUser ann\nProxyCommand nc %h \"%p\"\nIdentityFile /gone\nIdentityFile " +
           directory_ + "/%r-%h-%p-%n-%%\n");
  EXPECT_EQ(settings.ProxyCommand(), "nc real \"22\"");
  EXPECT_THAT(settings.IdentityFiles(), ElementsAre(key));
  EXPECT_THAT(LackUnder("IdentityFile /keys/%C\n"), HasSubstr("%C"));
}

TEST_F(SshConfiguration, KnownHostsFilesMayHoldSpaces) {
  const std::string plain = scratch_.Write("plain", "");
  EXPECT_THAT(Read("UserKnownHostsFile \"/my keys/a b\" " + plain + " relative\n")
                  .KnownHostsFiles("userknownhostsfile"),
              ElementsAre("/my keys/a b", plain, "relative"));
  EXPECT_THAT(Read("UserKnownHostsFile none\n").KnownHostsFiles("userknownhostsfile"), ElementsAre());
}

TEST_F(SshConfiguration, WhatLibsshLacksIsNamed) {
  for (const std::string line : {"AddressFamily inet",
                                 "BindInterface lo",
                                 "CertificateFile /c",
                                 "ConnectionAttempts 3",
                                 "ControlPath /c",
                                 "DynamicForward 1080",
                                 "ForwardAgent yes",
                                 "ForwardX11 yes",
                                 "HostbasedAuthentication yes",
                                 "HostKeyAlias other",
                                 "KbdInteractiveDevices pam",
                                 "KnownHostsCommand /bin/true",
                                 "LocalCommand true",
                                 "LocalForward 1 a:1",
                                 "NoHostAuthenticationForLocalhost yes",
                                 "PKCS11Provider /p.so",
                                 "ProxyUseFdpass yes",
                                 "RekeyLimit 1G",
                                 "RemoteForward 1 a:1",
                                 "RevokedHostKeys /r",
                                 "Tunnel yes",
                                 "VerifyHostKeyDNS ask"}) {
    EXPECT_EQ(LackUnder(line), "libssh lacks " + line.substr(0, line.find(' ')));
  }
  EXPECT_NO_THROW(CheckLibsshCanHeed(
      Read("IdentityFile /gone\nControlPath none\nGSSAPIAuthentication yes\nServerAliveInterval 5\n")));
}

TEST_F(SshConfiguration, CertificatesAndSecurityKeysAreToldByTheirFiles) {
  scratch_.Write("signed", "");
  scratch_.Write("signed-cert.pub", "");
  scratch_.Write("token.pub", "sk-ssh-ed25519@openssh.com AAAA");
  EXPECT_THAT(LackUnder("IdentityFile " + directory_ + "/signed"), HasSubstr("certificates"));
  EXPECT_THAT(LackUnder("IdentityFile " + directory_ + "/token"), HasSubstr("security keys"));
}

}  // namespace
}  // namespace xprof
