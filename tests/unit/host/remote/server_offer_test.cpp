#include "host/remote/server_offer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xprof {
namespace {

using testing::ElementsAre;

ServerOffer LoggedOffer(const std::string& key_exchanges, const std::string& host_keys,
                        const std::string& ciphers, const std::string& macs) {
  ServerOffer offer;
  offer.ReadLibsshLogLine("ssh_list_kex: kex algos: " + key_exchanges);
  offer.ReadLibsshLogLine("ssh_list_kex: server host key algo: " + host_keys);
  offer.ReadLibsshLogLine("ssh_list_kex: encryption client->server: " + ciphers);
  offer.ReadLibsshLogLine("ssh_list_kex: mac algo client->server: " + macs);
  return offer;
}

SshSettings ModernSettings() {
  return SshSettings::Parse(
      "kexalgorithms curve25519-sha256\nhostkeyalgorithms ssh-ed25519,rsa-sha2-512\nmacs hmac-sha1\n"
      "ciphers aes128-ctr,aes128-gcm@openssh.com\npubkeyacceptedalgorithms rsa-sha2-512\n");
}

TEST(OffersOfServers, EveryMissingLineIsNamedWithTheLeastWeakAlgorithm) {
  const ServerOffer offer = LoggedOffer("diffie-hellman-group1-sha1,diffie-hellman-group14-sha1",
                                        "ssh-dss,ssh-rsa", "3des-cbc,aes128-ctr", "hmac-md5,hmac-sha1");
  EXPECT_THAT(offer.MissingLines(ModernSettings()),
              ElementsAre("KexAlgorithms +diffie-hellman-group14-sha1", "HostKeyAlgorithms +ssh-rsa",
                          "PubkeyAcceptedAlgorithms +ssh-rsa"));
}

TEST(OffersOfServers, ACipherWithItsOwnMacNeedsNoOther) {
  EXPECT_THAT(LoggedOffer("curve25519-sha256", "ssh-ed25519", "aes128-gcm@openssh.com", "hmac-md5")
                  .MissingLines(ModernSettings()),
              ElementsAre());
  EXPECT_THAT(LoggedOffer("curve25519-sha256", "ssh-ed25519", "aes128-ctr", "hmac-md5")
                  .MissingLines(ModernSettings()),
              ElementsAre("MACs +hmac-md5"));
}

TEST(OffersOfServers, LibsshsOwnOfferIsNotTheServers) {
  EXPECT_FALSE(LoggedOffer("curve25519-sha256,ext-info-c", "ssh-rsa", "", "").HasOnlyOldRsa());
  EXPECT_FALSE(LoggedOffer("curve25519-sha256", "ssh-rsa,rsa-sha2-256", "", "").HasOnlyOldRsa());
  EXPECT_TRUE(LoggedOffer("curve25519-sha256", "ssh-rsa,ecdsa-sha2-nistp256", "", "").HasOnlyOldRsa());
}

TEST(OffersOfServers, OpenSshsMessageGivesOneKind) {
  const ServerOffer offer = ServerOffer::InMessageOfOpenSsh(
      "Unable to negotiate with ::1 port 22: no matching key exchange method found. Their offer: "
      "kexguess2@matt.ucc.asn.au,unheard-of\r\n");
  EXPECT_THAT(offer.MissingLines(ModernSettings()), ElementsAre("KexAlgorithms +unheard-of"));
}

}  // namespace
}  // namespace xprof
