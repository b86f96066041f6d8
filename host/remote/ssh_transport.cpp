#include "host/remote/ssh_transport.h"

#include <fmt/format.h>
#include <libssh/callbacks.h>

#include <cstdlib>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "host/base/console.h"
#include "host/base/files.h"
#include "host/base/handle.h"
#include "host/remote/prompt.h"
#include "host/remote/ssh_config.h"
#include "host/remote/ssh_login.h"
#include "host/remote/ssh_pump.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr long kConnectTimeoutS = 8;
constexpr long kLoginTimeoutS = 120;  // A second factor may wait for a telephone.
constexpr int kMaxHops = 8;

// libssh turns its log on for any LogLevel but QUIET, while OpenSSH shows such detail only from VERBOSE on.
// The callback belongs to the calling thread.
void ChooseLibsshLog(const std::string& log_level) {
  if (log_level == "verbose" || log_level.starts_with("debug")) {
    ssh_set_log_callback([](int, const char*, const char* line, void*) { Say(line); });
  } else {
    ssh_set_log_callback([](int, const char*, const char*, void*) {});
  }
}

// Replaces %h and its kin in a ProxyCommand. An unknown token stays as it is.
std::string ExpandTokens(const std::string& command, const std::map<char, std::string>& tokens) {
  std::string expanded;
  size_t index = 0;
  while (index < command.size()) {
    const bool is_token = command[index] == '%' && tokens.contains(command[index + 1]);
    if (is_token) {
      expanded += tokens.at(command[index + 1]);
      index += 2;
    } else {
      expanded += command[index];
      ++index;
    }
  }
  return expanded;
}

// A session that is logged in. It then becomes a transport, either to a shell or, for a jump host, to the
// next host's SSH port. NOLINTBEGIN(misc-no-recursion): a connection holds the one to its jump host, at most
// kMaxHops deep.
class SshConnection final : public Transport {
 public:
  // `jumps` replaces the target's own ProxyJump, unless it is empty.
  SshConnection(std::string target, std::string config, const std::string& jumps, int hops,
                LoginDialogue& dialogue)
      : target_(std::move(target)),
        config_(std::move(config)),
        name_(TargetName::Parse(target_)),
        settings_(ReadSshSettings(config_, name_.host)),
        session_(ssh_new()) {
    if (hops > kMaxHops) {
      throw Error("the jump hosts of " + target_ + " form a loop",
                  "give the jump host 'ProxyJump none' in your ssh_config");
    }
    Configure();
    OpenProxy(jumps.empty() ? settings_["proxyjump"] : jumps, hops, dialogue);
    Connect();

    const LoginPolicy policy{.dialogue = dialogue,
                             .target = target_,
                             .host_key_checking = settings_["stricthostkeychecking"],
                             .may_prompt = settings_["batchmode"] != "yes" && HasTerminal()};
    CheckHostKey(session_.get(), policy);
    Set(SSH_OPTIONS_TIMEOUT, &kLoginTimeoutS);
    Authenticate(session_.get(), policy);
    channel_ = ssh_channel_new(session_.get());
  }

  ~SshConnection() override {
    pump_.reset();
    ssh_disconnect(session_.get());
  }

  void StartShell() {
    const bool is_open = channel_ != nullptr && ssh_channel_open_session(channel_) == SSH_OK;
    if (!is_open || ssh_channel_request_exec(channel_, kRemoteShell) != SSH_OK) {
      throw Error(fmt::format("{} refused to run a command: {}", target_, LastError()),
                  fmt::format("check that 'ssh {} true' works", target_));
    }
    pump_.emplace(channel_);
  }

  int fd() const override { return pump_.value().fd(); }
  std::string ErrorOutput() const override { return pump_.value().ErrorOutput(); }

 private:
  void Set(ssh_options_e option, const void* value) const { ssh_options_set(session_.get(), option, value); }
  std::string LastError() const { return ssh_get_error(session_.get()); }
  std::string Host() const { return SshOption(session_.get(), SSH_OPTIONS_HOST); }
  unsigned Port() const { return SshPort(session_.get()); }

  void Configure() {
    ChooseLibsshLog(settings_["loglevel"]);
    Set(SSH_OPTIONS_HOST, name_.host.c_str());
    Set(SSH_OPTIONS_SSH_DIR, (HomeDirectory() / ".ssh").c_str());
    ParseConfig();

    if (!name_.user.empty()) Set(SSH_OPTIONS_USER, name_.user.c_str());
    if (name_.port != 0) Set(SSH_OPTIONS_PORT, &name_.port);
    const long own_timeout = std::strtol(settings_["connecttimeout"].c_str(), nullptr, /*base=*/10);
    Set(SSH_OPTIONS_TIMEOUT, own_timeout > 0 ? &own_timeout : &kConnectTimeoutS);
    const int on = 1;
    Set(SSH_OPTIONS_NODELAY, &on);
    // Or libssh would pass even a changed key. CheckHostKey follows the real setting.
    Set(SSH_OPTIONS_STRICTHOSTKEYCHECK, &on);
    Set(SSH_OPTIONS_PROXYCOMMAND, "none");  // See OpenProxy.
  }

  void ParseConfig() const {
    // The usual files are named in full, since the versions of libssh differ on whose home holds the default.
    std::vector<std::string> files = {config_};
    if (config_.empty()) files = {HomeDirectory() / ".ssh/config", "/etc/ssh/ssh_config"};
    for (const std::string& file : files) {
      if (ssh_options_parse_config(session_.get(), file.c_str()) == 0) continue;
      throw Error("cannot understand the ssh_config: " + LastError(),
                  "correct it, or let OpenSSH read it with -ssh-command ssh");
    }
  }

  // Follows ProxyJump or ProxyCommand. libssh would hand jumps to the ssh command, and without our
  // configuration file.
  void OpenProxy(const std::string& jumps, int hops, LoginDialogue& dialogue) {
    const std::string& command = settings_["proxycommand"];
    if (!jumps.empty() && jumps != "none") {
      proxy_ = ConnectThrough(jumps, hops, dialogue);
    } else if (!command.empty() && command != "none") {
      proxy_ = SpawnCommand("exec " + ExpandTokens(command, ProxyTokens()), dialogue);
    }
    if (!proxy_) return;
    const int fd = proxy_->fd();
    Set(SSH_OPTIONS_FD, &fd);
  }

  // The last host of the list is reached through the others, and then forwards to this target.
  std::unique_ptr<Transport> ConnectThrough(const std::string& jumps, int hops,
                                            LoginDialogue& dialogue) const {
    constexpr std::string_view kScheme = "ssh://";
    const size_t comma = jumps.rfind(',');
    const std::string earlier_jumps = comma == std::string::npos ? "" : jumps.substr(0, comma);
    std::string last_jump = comma == std::string::npos ? jumps : jumps.substr(comma + 1);
    if (last_jump.starts_with(kScheme)) last_jump.erase(0, kScheme.size());

    auto jump = std::make_unique<SshConnection>(last_jump, config_, earlier_jumps, hops + 1, dialogue);
    jump->Forward(Host(), Port());
    return jump;
  }

  std::map<char, std::string> ProxyTokens() const {
    const std::string user = SshOption(session_.get(), SSH_OPTIONS_USER);
    return {{'h', Host()},
            {'p', std::to_string(Port())},
            {'n', name_.host},
            {'r', user.empty() ? Environment("USER") : user},
            {'%', "%"}};
  }

  void Connect() const {
    if (ssh_connect(session_.get()) == SSH_OK) return;
    const std::string words = proxy_ ? LastWords(proxy_->ErrorOutput()) : "";
    const std::string config_option = config_.empty() ? "" : "-F " + config_ + " ";
    const std::string destination = name_.port != 0 ? "ssh://" + target_ : target_;
    throw Error(fmt::format("cannot connect to {} ({} port {}): {}", target_, Host(), Port(),
                            words.empty() ? LastError() : words),
                fmt::format("check the name, that the target is up, and that 'ssh {}{} true' works",
                            config_option, destination));
  }

  void Forward(const std::string& host, unsigned port) {
    const bool is_open = channel_ != nullptr &&
                         ssh_channel_open_forward(channel_, host.c_str(), static_cast<int>(port),
                                                  /*sourcehost=*/"127.0.0.1", /*localport=*/0) == SSH_OK;
    if (!is_open) {
      throw Error(
          fmt::format("the jump host {} cannot connect to {} port {}: {}", target_, host, port, LastError()),
          "check that the target is up, and that the jump host allows TCP forwarding");
    }
    pump_.emplace(channel_);
  }

  const std::string target_;
  const std::string config_;
  const TargetName name_;
  SshSettings settings_;
  std::unique_ptr<Transport> proxy_;  // Outlives the session that runs over it.
  Handle<ssh_session_struct, ssh_free> session_;
  ssh_channel channel_ = nullptr;  // The session owns it.
  std::optional<SshPump> pump_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::unique_ptr<Transport> ConnectOverSsh(const std::string& target, const std::string& config,
                                          LoginDialogue& dialogue) {
  auto connection = std::make_unique<SshConnection>(target, config, /*jumps=*/"", /*hops=*/0, dialogue);
  connection->StartShell();
  return connection;
}

}  // namespace xprof
