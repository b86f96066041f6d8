#include "host/remote/ssh_transport.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <libssh/callbacks.h>

#include <cstdlib>
#include <optional>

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

// NOLINTBEGIN(misc-no-recursion): a connection holds the one to its jump host, at most kMaxHops deep.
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
    if (hops > kMaxHops)
      throw Error("the jump hosts of " + target_ + " form a loop",
                  "give the jump host 'ProxyJump none' in your ssh_config");
    Configure();
    OpenCarrier(jumps.empty() ? settings_["proxyjump"] : jumps, hops, dialogue);
    Connect();
    const LoginPolicy policy{dialogue, target_, settings_["stricthostkeychecking"],
                             settings_["batchmode"] != "yes" && HasTerminal()};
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
    if (channel_ == nullptr || ssh_channel_open_session(channel_) != SSH_OK ||
        ssh_channel_request_exec(channel_, kRemoteShell) != SSH_OK) {
      throw Error(fmt::format("{} refused to run a command: {}", target_, LastError()),
                  fmt::format("check that 'ssh {} true' works", target_));
    }
    pump_.emplace(channel_);
  }

  int fd() const override { return pump_->fd(); }
  std::string Complaints() const override { return pump_->Complaints(); }

 private:
  void Set(ssh_options_e option, const void* value) const { ssh_options_set(session_.get(), option, value); }
  std::string LastError() const { return ssh_get_error(session_.get()); }
  std::string Host() const { return SshOption(session_.get(), SSH_OPTIONS_HOST); }
  unsigned Port() const { return SshPort(session_.get()); }

  void Configure() {
    ChooseLibsshLog(settings_["loglevel"]);
    Set(SSH_OPTIONS_HOST, name_.host.c_str());
    Set(SSH_OPTIONS_SSH_DIR, (HomeDirectory() / ".ssh").c_str());
    // Named in full, since the versions of libssh differ on whose home holds the default.
    const auto parses = [&](const std::string& file) {
      return ssh_options_parse_config(session_.get(), file.c_str()) == 0;
    };
    if (config_.empty() ? !parses(HomeDirectory() / ".ssh/config") || !parses("/etc/ssh/ssh_config")
                        : !parses(config_)) {
      throw Error("cannot understand the ssh_config: " + LastError(),
                  "correct it, or let OpenSSH read it with -ssh-command ssh");
    }
    if (!name_.user.empty()) Set(SSH_OPTIONS_USER, name_.user.c_str());
    if (name_.port != 0) Set(SSH_OPTIONS_PORT, &name_.port);
    const long own_timeout = std::strtol(settings_["connecttimeout"].c_str(), nullptr, 10);
    Set(SSH_OPTIONS_TIMEOUT, own_timeout > 0 ? &own_timeout : &kConnectTimeoutS);
    const int on = 1;
    Set(SSH_OPTIONS_NODELAY, &on);
    // Or libssh would pass even a changed key. CheckHostKey follows the real setting.
    Set(SSH_OPTIONS_STRICTHOSTKEYCHECK, &on);
    Set(SSH_OPTIONS_PROXYCOMMAND, "none");
  }

  // libssh would hand jumps to the ssh command, and without our configuration file.
  void OpenCarrier(const std::string& jumps, int hops, LoginDialogue& dialogue) {
    const std::string& command = settings_["proxycommand"];
    if (!jumps.empty() && jumps != "none") {
      const size_t comma = jumps.rfind(',');
      std::string last = jumps.substr(comma + 1);
      if (last.starts_with("ssh://")) last.erase(0, std::string_view("ssh://").size());
      auto jump = std::make_unique<SshConnection>(
          last, config_, comma == std::string::npos ? "" : jumps.substr(0, comma), hops + 1, dialogue);
      jump->Forward(Host(), Port());
      carrier_ = std::move(jump);
    } else if (!command.empty() && command != "none") {
      carrier_ = SpawnCommand("exec " + ExpandTokens(command), dialogue);
    }
    if (!carrier_) return;
    const int fd = carrier_->fd();
    Set(SSH_OPTIONS_FD, &fd);
  }

  std::string ExpandTokens(const std::string& command) const {
    const std::string user = SshOption(session_.get(), SSH_OPTIONS_USER);
    std::map<char, std::string> tokens = {{'h', Host()},
                                          {'p', std::to_string(Port())},
                                          {'n', name_.host},
                                          {'r', user.empty() ? Environment("USER") : user},
                                          {'%', "%"}};
    std::string expanded;
    for (size_t at = 0; at < command.size(); ++at) {
      expanded += command[at] == '%' && tokens.contains(command[at + 1]) ? tokens[command[++at]]
                                                                         : command.substr(at, 1);
    }
    return expanded;
  }

  void Connect() const {
    if (ssh_connect(session_.get()) == SSH_OK) return;
    const std::string words = carrier_ ? LastWords(carrier_->Complaints()) : "";
    throw Error(fmt::format("cannot connect to {} ({} port {}): {}", target_, Host(), Port(),
                            words.empty() ? LastError() : words),
                fmt::format("check the name, that the target is up, and that 'ssh {}{} true' works",
                            config_.empty() ? "" : "-F " + config_ + " ",
                            name_.port != 0 ? "ssh://" + target_ : target_));
  }

  void Forward(const std::string& host, unsigned port) {
    if (channel_ == nullptr ||
        ssh_channel_open_forward(channel_, host.c_str(), static_cast<int>(port), "127.0.0.1", 0) != SSH_OK) {
      throw Error(
          fmt::format("the jump host {} cannot connect to {} port {}: {}", target_, host, port, LastError()),
          "check that the target is up, and that the jump host allows TCP forwarding");
    }
    pump_.emplace(channel_);
  }

  const std::string target_;
  const std::string config_;
  const TargetName name_;
  std::map<std::string, std::string> settings_;
  std::unique_ptr<Transport> carrier_;  // Outlives the session that runs over it.
  Handle<ssh_session_struct, ssh_free> session_;
  ssh_channel channel_ = nullptr;  // The session owns it.
  std::optional<SshPump> pump_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::unique_ptr<Transport> ConnectOverSsh(const std::string& target, const std::string& config,
                                          LoginDialogue& dialogue) {
  auto connection = std::make_unique<SshConnection>(target, config, "", 0, dialogue);
  connection->StartShell();
  return connection;
}

}  // namespace xprof
