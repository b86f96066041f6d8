#include "host/remote/server_offer.h"

#include <fmt/format.h>
#include <libssh/libssh.h>

#include <algorithm>

#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

struct AlgorithmKind {
  const char* keyword;
  const char* in_libssh_log;
  const char* in_openssh_message;
  const char* old_names;  // Those that clients have turned off, with the least weak first.
};

constexpr AlgorithmKind kKeyExchanges = {
    "KexAlgorithms", "kex algos", "key exchange method",
    "diffie-hellman-group14-sha1,diffie-hellman-group-exchange-sha1,diffie-hellman-group1-sha1"};
constexpr AlgorithmKind kHostKeys = {"HostKeyAlgorithms", "server host key algo", "host key type",
                                     "ssh-rsa,ssh-dss"};
constexpr AlgorithmKind kCiphers = {"Ciphers", "encryption client->server", "cipher",
                                    "aes256-cbc,aes192-cbc,aes128-cbc,3des-cbc"};
constexpr AlgorithmKind kMacs = {"MACs", "mac algo client->server", "MAC",
                                 "hmac-sha1,hmac-sha1-96,hmac-md5,hmac-md5-96"};
constexpr const AlgorithmKind* kAlgorithmKinds[] = {&kKeyExchanges, &kHostKeys, &kCiphers, &kMacs};

bool HasName(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// Servers announce extensions of the protocol among their key exchanges.
std::vector<std::string> AlgorithmsInList(const std::string& list) {
  std::vector<std::string> names = Split(Trim(list), ',');
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with("kex") || name.starts_with("ext-info-");
  });
  return names;
}

bool IsAllowed(const std::string& name, const AlgorithmKind& kind, const SshSettings& settings) {
  const std::string allowed = settings.Value(Lower(kind.keyword));
  if (allowed.empty()) return !HasName(Split(kind.old_names, ','), name);
  return HasName(Split(allowed, ','), name);
}

std::string BestOf(const std::vector<std::string>& offered, const AlgorithmKind& kind) {
  const std::vector<std::string> old_names = Split(kind.old_names, ',');
  const auto best = std::ranges::find_first_of(old_names, offered);
  return best != old_names.end() ? *best : offered.front();
}

std::string LineThatAllows(const std::string& keyword, const std::string& name, const SshSettings& settings) {
  constexpr bool kLibsshKnowsPlus = LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 11, 0);
  return keyword + (settings.are_from_openssh() || kLibsshKnowsPlus ? " +" : " ") + name;
}

}  // namespace

void ServerOffer::ReadLibsshLogLine(const std::string& line) {
  for (const AlgorithmKind* kind : kAlgorithmKinds) {
    const std::string start = fmt::format("ssh_list_kex: {}: ", kind->in_libssh_log);
    if (!line.starts_with(start)) continue;
    // libssh logs its own offer in the same words. Each starts with the key exchanges.
    if (kind == &kKeyExchanges) is_reading_own_offer_ = Contains(line, "ext-info-c");
    if (!is_reading_own_offer_) names_[kind->keyword] = AlgorithmsInList(line.substr(start.size()));
  }
}

ServerOffer ServerOffer::InMessageOfOpenSsh(const std::string& message) {
  ServerOffer offer;
  for (const AlgorithmKind* kind : kAlgorithmKinds) {
    const std::string start = fmt::format("no matching {} found. Their offer: ", kind->in_openssh_message);
    offer.names_[kind->keyword] = AlgorithmsInList(Between(message, start, "\n"));
  }
  return offer;
}

bool ServerOffer::HasOnlyOldRsa() const {
  const std::vector<std::string> offered = Offered(kHostKeys.keyword);
  return HasName(offered, "ssh-rsa") && !HasName(offered, "rsa-sha2-256") &&
         !HasName(offered, "rsa-sha2-512");
}

std::vector<std::string> ServerOffer::MissingLines(const SshSettings& settings) const {
  std::vector<std::string> lines;
  for (const AlgorithmKind* kind : kAlgorithmKinds) {
    const std::vector<std::string> offered = Offered(kind->keyword);
    const auto is_allowed = [&](const std::string& name) { return IsAllowed(name, *kind, settings); };
    if (offered.empty() || std::ranges::any_of(offered, is_allowed)) continue;
    if (kind == &kMacs && AllowsCipherWithOwnMac(settings)) continue;
    lines.push_back(LineThatAllows(kind->keyword, BestOf(offered, *kind), settings));
  }
  if (lines.empty()) return lines;

  // Or the login would fail at its next step.
  const std::vector<std::string> for_key = MissingLineForRsaKey(settings);
  lines.insert(lines.end(), for_key.begin(), for_key.end());
  return lines;
}

std::vector<std::string> ServerOffer::MissingLineForRsaKey(const SshSettings& settings) const {
  const std::string keyword = settings.UserKeyKeyword();
  if (!HasOnlyOldRsa() || HasName(Split(settings.Value(Lower(keyword)), ','), "ssh-rsa")) return {};
  return {LineThatAllows(keyword, "ssh-rsa", settings)};
}

bool ServerOffer::AllowsCipherWithOwnMac(const SshSettings& settings) const {
  return std::ranges::any_of(Offered(kCiphers.keyword), [&](const std::string& name) {
    return (Contains(name, "-gcm") || Contains(name, "-poly1305")) && IsAllowed(name, kCiphers, settings);
  });
}

std::vector<std::string> ServerOffer::Offered(const std::string& keyword) const {
  const auto found = names_.find(keyword);
  return found != names_.end() ? found->second : std::vector<std::string>();
}

// Of each keyword the first line counts, so the lines must come before any others.
std::string HowToAddLines(const std::vector<std::string>& lines, const SshDestination& destination) {
  return fmt::format("put '{}' into the section 'Host {}' of {}, before any other such line",
                     Join(lines, "', '"), destination.name.host, destination.ConfigFile());
}

}  // namespace xprof
