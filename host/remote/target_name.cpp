#include "host/remote/target_name.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "host/base/error.h"

namespace xprof {
namespace {

bool IsPlainLetter(char letter) {
  constexpr std::string_view kPunctuation = "._-+:%@/=";
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         kPunctuation.find(letter) != std::string::npos;
}

// It means nothing to a shell, and is no option to ssh.
bool IsPlainWord(const std::string& word) {
  return !word.empty() && !word.starts_with('-') && std::ranges::all_of(word, IsPlainLetter);
}

// An IPv6 address has colons of its own, so a port follows only the sole colon, or a closing bracket.
std::optional<size_t> FindColonBeforePort(const std::string& address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || colon == 0) return std::nullopt;
  if (address.find(':') != colon && address[colon - 1] != ']') return std::nullopt;
  return colon;
}

std::optional<unsigned> ParsePort(const std::string& text) {
  const char* end = text.data() + text.size();
  uint16_t port = 0;
  const auto parsed = std::from_chars(text.data(), end, port);
  if (parsed.ptr != end || port == 0) return std::nullopt;
  return port;
}

Error NoTargetName(const std::string& text) {
  return UsageError("'" + text + "' is not a target name", "give an ssh_config alias or [user@]host[:port]");
}

}  // namespace

TargetName TargetName::Parse(const std::string& text) {
  constexpr std::string_view kScheme = "ssh://";
  TargetName name{.host = text.starts_with(kScheme) ? text.substr(kScheme.size()) : text};
  const size_t at_sign = name.host.rfind('@');
  if (at_sign != std::string::npos) {
    name.user = name.host.substr(0, at_sign);
    name.host.erase(0, at_sign + 1);
    if (!IsPlainWord(name.user)) throw NoTargetName(text);
  }

  if (const std::optional<size_t> colon = FindColonBeforePort(name.host)) {
    const std::optional<unsigned> port = ParsePort(name.host.substr(*colon + 1));
    if (!port) throw NoTargetName(text);
    name.port = *port;
    name.host.resize(*colon);
  }

  if (name.host.starts_with('[') && name.host.ends_with(']')) {
    name.host = name.host.substr(1, name.host.size() - 2);
  }
  if (!IsPlainWord(name.host)) throw NoTargetName(text);
  return name;
}

}  // namespace xprof
