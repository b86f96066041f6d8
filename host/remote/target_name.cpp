#include "host/remote/target_name.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "host/base/error.h"

namespace xprof {
namespace {

bool IsPlainWord(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-+:%@/=").find(static_cast<char>(letter)) != std::string::npos;
  };
  return !word.empty() && word[0] != '-' && std::ranges::all_of(word, is_plain);
}

}  // namespace

TargetName TargetName::Parse(const std::string& text) {
  TargetName name;
  const size_t at = text.rfind('@');
  if (at != std::string::npos) name.user = text.substr(0, at);
  name.host = text.substr(at + 1);
  bool is_valid = at == std::string::npos || IsPlainWord(name.user);
  const size_t colon = name.host.rfind(':');
  if (colon != std::string::npos && colon > 0 &&
      (name.host.find(':') == colon || name.host[colon - 1] == ']')) {
    const char* end = name.host.data() + name.host.size();
    is_valid &= std::from_chars(name.host.data() + colon + 1, end, name.port).ptr == end && name.port > 0 &&
                name.port <= UINT16_MAX;
    name.host.resize(colon);
  }
  if (name.host.starts_with('[') && name.host.ends_with(']'))
    name.host = name.host.substr(1, name.host.size() - 2);
  if (!is_valid || !IsPlainWord(name.host)) {
    throw UsageError("'" + text + "' is not a target name", "give an ssh_config alias or [user@]host[:port]");
  }
  return name;
}

}  // namespace xprof
