// The algorithms that an SSH server offers, and the lines of ssh_config that an old one needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/remote/ssh_settings.h"

namespace xprof {

class ServerOffer {
 public:
  // libssh has no call that gives the offer, and its error names only the first kind of algorithm without a
  // match. But it logs the whole offer.
  void ReadLibsshLogLine(const std::string& line);
  // From what ssh prints when it cannot negotiate, which is one kind only.
  static ServerOffer InMessageOfOpenSsh(const std::string& message);

  // Whether it has an RSA key, but signs only with SHA-1, as OpenSSH did before 7.2.
  bool HasOnlyOldRsa() const;
  // Such as "KexAlgorithms +diffie-hellman-group14-sha1": one for each kind of which the settings allow
  // nothing that is offered.
  std::vector<std::string> MissingLines(const SshSettings& settings) const;
  // The same for the user's RSA key. Empty if it needs none.
  std::vector<std::string> MissingLineForRsaKey(const SshSettings& settings) const;

 private:
  bool AllowsCipherWithOwnMac(const SshSettings& settings) const;
  std::vector<std::string> Offered(const std::string& keyword) const;

  std::map<std::string, std::vector<std::string>> names_;  // By the keyword of their kind.
  bool is_reading_own_offer_ = false;
};

// A remedy.
std::string HowToAddLines(const std::vector<std::string>& lines, const SshDestination& destination);

}  // namespace xprof
