#include "host/remote/ssh_settings.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "host/base/escape.h"
#include "host/base/files.h"
#include "host/base/values.h"
#include "host/remote/ssh_errors.h"
#include "host/remote/transport.h"
#include "target/base/text.h"

namespace xprof {
namespace {

struct LocalAccount {
  std::string name;
  std::string home;
};

LocalAccount FindLocalAccount() {
  constexpr size_t kAccountTextBytes = 16 << 10;  // What getpwuid_r(3) suggests.
  std::string text(kAccountTextBytes, '\0');
  passwd account{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &account, text.data(), text.size(), &found);
  if (found == nullptr) return {.name = Environment("USER"), .home = HomeDirectory()};
  return {.name = found->pw_name, .home = found->pw_dir};
}

// OpenSSH goes by the password file alone. xprof looks in $HOME first, where that is another directory.
bool HasOtherHome() {
  std::error_code ignored;
  return !fs::equivalent(HomeDirectory(), FindLocalAccount().home, ignored);
}

bool KeyFileExists(const std::string& path) { return PathExists(path) || PathExists(path + ".pub"); }

ProgramOutput ListSettings(const SshDestination& destination) {
  std::vector<std::string> words = {"ssh", "-G", "-T"};
  const std::vector<std::string> arguments = destination.SshArguments();
  words.insert(words.end(), arguments.begin(), arguments.end());
  return RunProgram(words);
}

bool IsListing(const ProgramOutput& output) { return Contains(output.text, "\nhostname "); }

// ssh prints the paths on one line and without quotes, so a space may be part of one.
std::vector<std::string> SplitPaths(const std::string& line) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const std::string& word : Split(line, ' ')) {
    const bool is_rooted = word.starts_with('/') || word.starts_with('~');
    if (paths.empty() || is_rooted || fs::is_regular_file(paths.back(), ignored)) {
      paths.push_back(word);
    } else {
      paths.back() += " " + word;
    }
  }
  return paths;
}

}  // namespace

std::string SshDestination::ConfigFile() const {
  return config.empty() ? (HomeDirectory() / ".ssh/config").string() : config;
}

std::vector<std::string> SshDestination::SshArguments() const {
  std::vector<std::string> words;
  if (!config.empty() || (HasOtherHome() && PathExists(ConfigFile()))) words = {"-F", ConfigFile()};
  if (!jumps.empty()) words.insert(words.end(), {"-J", jumps});
  if (!name.user.empty()) words.insert(words.end(), {"-l", name.user});
  if (name.port != 0) words.insert(words.end(), {"-p", std::to_string(name.port)});
  words.insert(words.end(), {"--", name.host});
  return words;
}

std::string SshDestination::TrialCommand() const {
  std::vector<std::string> arguments = SshArguments();
  std::erase(arguments, "--");
  return "ssh " + ShellCommand(arguments) + " true";
}

std::optional<SshSettings> SshSettings::AskOpenSsh(const SshDestination& destination) {
  const ProgramOutput output = ListSettings(destination);
  if (IsListing(output)) {
    SshSettings settings = Parse(output.text);
    if (settings.Value("host").empty()) settings.Add("host", destination.name.host);  // Before OpenSSH 9.1.
    return settings;
  }

  const bool ssh_can_list = IsListing(ListSettings({.name = {.host = "localhost"}, .config = "/dev/null"}));
  if (!ssh_can_list) return std::nullopt;
  throw Error(fmt::format("ssh cannot work out its settings for {}: {}", destination.name.host,
                          LastWords(output.errors)),
              "correct that in your ssh_config; 'ssh -G HOST' checks it");
}

SshSettings SshSettings::Parse(const std::string& listing) {
  SshSettings settings;
  settings.are_from_openssh_ = true;
  for (const std::string& line : Split(listing, '\n')) {
    const size_t space = line.find(' ');
    if (space != std::string::npos) settings.Add(Lower(line.substr(0, space)), line.substr(space + 1));
  }
  return settings;
}

std::string SshSettings::Value(const std::string& keyword) const {
  const auto found = values_.find(keyword);
  return found != values_.end() ? found->second.front() : "";
}

std::vector<std::string> SshSettings::Values(const std::string& keyword) const {
  const auto found = values_.find(keyword);
  return found != values_.end() ? found->second : std::vector<std::string>();
}

bool SshSettings::IsOn(const std::string& keyword) const {
  return !Value(keyword).empty() && !IsOff(keyword);
}

bool SshSettings::IsOff(const std::string& keyword) const {
  const std::string value = Value(keyword);
  return value == "no" || value == "false" || value == "none";
}

std::string SshSettings::UserKeyKeyword() const {
  return IsOn("pubkeyacceptedalgorithms") ? "PubkeyAcceptedAlgorithms" : "PubkeyAcceptedKeyTypes";
}

std::string SshSettings::ProxyCommand() const {
  return IsOn("proxycommand") ? ExpandTokens(Value("proxycommand")) : "";
}

std::vector<std::string> SshSettings::IdentityFiles() const {
  std::vector<std::string> paths;
  for (const std::string& value : Values("identityfile")) {
    std::string path = ExpandPath(value);
    if (!KeyFileExists(path) && value.starts_with("~/")) {
      path = FindLocalAccount().home + ExpandPath(value.substr(1));
    }
    if (KeyFileExists(path)) paths.push_back(path);
  }
  return paths;
}

std::vector<std::string> SshSettings::KnownHostsFiles(const std::string& keyword) const {
  if (!IsOn(keyword)) return {};
  std::vector<std::string> paths = SplitPaths(Value(keyword));
  for (std::string& path : paths) path = ExpandPath(path);

  constexpr const char* kUsualFile = ".ssh/known_hosts";
  if (HasOtherHome() && paths.front() == fs::path(FindLocalAccount().home) / kUsualFile) {
    paths.insert(paths.begin(), HomeDirectory() / kUsualFile);
  }
  return paths;
}

std::string SshSettings::AgentSocket() const {
  const std::string value = Value("identityagent");
  if (value == "none") return {};
  if (value.empty() || value == "SSH_AUTH_SOCK") return Environment("SSH_AUTH_SOCK");
  const bool names_variable = value.starts_with('$') && !value.starts_with("${");
  return names_variable ? Environment(value.substr(1).c_str()) : ExpandPath(value);
}

std::string SshSettings::ExpandTokens(const std::string& text) const {
  const std::map<char, std::string> tokens = {
      {'%', "%"},           {'d', HomeDirectory()}, {'h', Value("hostname")}, {'i', std::to_string(getuid())},
      {'n', Value("host")}, {'p', Value("port")},   {'r', Value("user")},     {'u', FindLocalAccount().name}};
  std::string expanded;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] != '%') {
      expanded += text[index];
      continue;
    }
    ++index;
    if (!tokens.contains(text[index])) throw LibsshLacks("the token " + text.substr(index - 1, 2));
    expanded += tokens.at(text[index]);
  }
  return expanded;
}

std::string SshSettings::ExpandPath(const std::string& path) const {
  std::string rest = ExpandTokens(path);
  std::string expanded;
  if (rest.starts_with("~/")) {
    expanded = HomeDirectory();
    rest.erase(0, 1);
  } else if (rest.starts_with('~')) {
    throw LibsshLacks("~USER in a path");
  }

  while (true) {
    const std::string variable = Between(rest, "${", "}");
    if (variable.empty()) return expanded + rest;
    const std::string reference = "${" + variable + "}";
    const size_t start = rest.find(reference);
    expanded += rest.substr(0, start) + Environment(variable.c_str());
    rest.erase(0, start + reference.size());
  }
}

}  // namespace xprof
