#include "host/remote/ssh_transport.h"

#include <fmt/format.h>
#include <libssh/callbacks.h>

#include <cstdlib>
#include <utility>
#include <vector>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/base/files.h"
#include "host/base/handle.h"
#include "host/remote/host_keys.h"
#include "host/remote/libssh_options.h"
#include "host/remote/prompt.h"
#include "host/remote/server_offer.h"
#include "host/remote/ssh_errors.h"
#include "host/remote/ssh_login.h"
#include "host/remote/ssh_pump.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr long kLoginTimeoutS = 120;  // A second factor may wait for a telephone.
constexpr int kMaxHops = 8;

// Takes what libssh logs on the calling thread, for as long as the object exists.
class LibsshLog {
 public:
  // OpenSSH shows such detail from the LogLevel VERBOSE on.
  explicit LibsshLog(const std::string& log_level)
      : is_shown_(log_level == "VERBOSE" || log_level.starts_with("DEBUG")) {
    ssh_set_log_userdata(this);
    ssh_set_log_callback(TakeLine);
    ssh_set_log_level(SSH_LOG_TRACE);
  }
  LibsshLog(const LibsshLog&) = delete;
  LibsshLog& operator=(const LibsshLog&) = delete;
  ~LibsshLog() { Silence(); }

  static void Silence() {
    ssh_set_log_callback([](int, const char*, const char*, void*) {});
    ssh_set_log_level(SSH_LOG_NOLOG);
  }

  const ServerOffer& offer() const { return offer_; }

 private:
  static void TakeLine(int level, const char* /*function*/, const char* line, void* log) {
    auto& self = *static_cast<LibsshLog*>(log);
    self.offer_.ReadLibsshLogLine(line);
    if (self.is_shown_ && level <= SSH_LOG_DEBUG) Say(line);
  }

  const bool is_shown_;
  ServerOffer offer_;
};

TargetName ParseJumpHost(const std::string& text) {
  try {
    if (!Contains(text, "%")) return TargetName::Parse(text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): ssh takes more names than -target does.
  }
  throw LibsshLacks("support for the jump host " + text);
}

// A session that is logged in. It then becomes a transport, either to a shell or, for a jump host, to the
// next host's SSH port. The settings of every host on the way are checked before the first is connected to.
// NOLINTBEGIN(misc-no-recursion): a connection holds the one to its jump host, at most kMaxHops deep.
class SshConnection final : public Transport {
 public:
  SshConnection(std::string target, SshDestination destination, const std::optional<SshSettings>& settings,
                int hops, LoginDialogue& dialogue)
      : target_(std::move(target)), destination_(std::move(destination)), session_(ssh_new()) {
    if (hops > kMaxHops) {
      throw Error("the jump hosts of " + target_ + " form a loop",
                  "give the jump host 'ProxyJump none' in your ssh_config");
    }
    Configure(settings);
    const KnownHostKeys known_keys(session_.get(), settings_);
    OpenProxy(hops, dialogue);

    const LibsshLog log(settings_.Value("loglevel"));
    if (ssh_connect(session_.get()) != SSH_OK) FailToConnect(log.offer());
    const LoginContext login{dialogue, target_, destination_, settings_, log.offer()};
    known_keys.Check(login);
    Set(SSH_OPTIONS_TIMEOUT, &kLoginTimeoutS);
    Authenticate(session_.get(), login);
    channel_ = ssh_channel_new(session_.get());
  }

  ~SshConnection() override {
    pump_.reset();
    ssh_disconnect(session_.get());
  }

  void StartShell() {
    const bool is_open = channel_ != nullptr && ssh_channel_open_session(channel_) == SSH_OK;
    if (is_open) SendEnvironment(channel_, settings_);
    if (!is_open || ssh_channel_request_exec(channel_, kRemoteShell) != SSH_OK) {
      throw Error(fmt::format("{} refused to run a command: {}", target_, LastError()),
                  fmt::format("check that '{}' works", destination_.TrialCommand()));
    }
    pump_.emplace(channel_);
  }

  int fd() const override { return pump_.value().fd(); }
  std::string ErrorOutput() const override { return pump_.value().ErrorOutput(); }
  std::optional<int> AwaitExitStatus() override { return pump_.value().exit_status(); }

 private:
  void Set(ssh_options_e option, const void* value) const { ssh_options_set(session_.get(), option, value); }
  std::string LastError() const { return ssh_get_error(session_.get()); }

  void Configure(const std::optional<SshSettings>& from_openssh) {
    LibsshLog::Silence();
    Set(SSH_OPTIONS_TIMEOUT, &kConnectTimeoutS);
    if (from_openssh) {
      settings_ = *from_openssh;
      CheckLibsshCanHeed(settings_);
      ApplySettings(session_.get(), settings_);
    } else {
      settings_ = LetLibsshReadConfig(session_.get(), destination_);
    }

    const long own_timeout_s = std::strtol(settings_.Value("connecttimeout").c_str(), nullptr, /*base=*/10);
    if (own_timeout_s > 0) {
      Set(SSH_OPTIONS_TIMEOUT, &own_timeout_s);
    } else if (settings_.IsOn("proxycommand") && HasTerminal()) {
      Set(SSH_OPTIONS_TIMEOUT, &kLoginTimeoutS);  // The command may be asking for a password.
    }
    const int on = 1;
    Set(SSH_OPTIONS_NODELAY, &on);
  }

  // Follows ProxyJump or ProxyCommand. The latter runs in the user's shell, as it does under ssh.
  void OpenProxy(int hops, LoginDialogue& dialogue) {
    if (settings_.IsOn("proxyjump")) {
      proxy_ = ConnectThrough(settings_.Value("proxyjump"), hops, dialogue);
    } else if (settings_.IsOn("proxycommand")) {
      const std::string shell = Environment("SHELL");
      const std::vector<std::string> words = {"exec", shell.empty() ? "/bin/sh" : shell, "-c",
                                              "exec " + settings_.ProxyCommand()};
      proxy_ = SpawnCommand(ShellCommand(words), dialogue);
    }
    if (!proxy_) return;
    const int fd = proxy_->fd();
    Set(SSH_OPTIONS_FD, &fd);
  }

  // The last host of the list is reached through the others, and then forwards to this target.
  std::unique_ptr<Transport> ConnectThrough(const std::string& jumps, int hops,
                                            LoginDialogue& dialogue) const {
    std::vector<std::string> hosts = Split(jumps, ',');
    const std::string last = hosts.back();
    hosts.pop_back();

    const SshDestination destination{ParseJumpHost(last), destination_.config, Join(hosts, ",")};
    auto jump = std::make_unique<SshConnection>(last, destination, SshSettings::AskOpenSsh(destination),
                                                hops + 1, dialogue);
    jump->Forward(settings_.Value("hostname"), std::stoi(settings_.Value("port")));
    return jump;
  }

  [[noreturn]] void FailToConnect(const ServerOffer& offer) const {
    const std::string failure = fmt::format("cannot connect to {} ({} port {}): ", target_,
                                            settings_.Value("hostname"), settings_.Value("port"));
    if (Contains(LastError(), "no match for method")) {
      const std::vector<std::string> lines = offer.MissingLines(settings_);
      if (lines.empty()) throw LibsshLacks("the algorithms that " + target_ + " offers");
      throw Error(failure + "it offers only algorithms that are turned off",
                  HowToAddLines(lines, destination_));
    }

    const std::string words = proxy_ ? LastWords(proxy_->ErrorOutput()) : "";
    const std::string cause = failure + (words.empty() ? LastError() : words);
    const std::string remedy = fmt::format("check the name, that the target is up, and that '{}' works",
                                           destination_.TrialCommand());
    if (Contains(LastError(), "Timeout")) throw Error(cause, remedy + "; ConnectTimeout gives it longer");
    const bool has_proxy_failed = proxy_ && ssh_get_serverbanner(session_.get()) == nullptr;
    if (has_proxy_failed) throw Error(cause, remedy);
    throw LibsshFailure(cause, remedy);
  }

  void Forward(const std::string& host, int port) {
    const bool is_open = channel_ != nullptr &&
                         ssh_channel_open_forward(channel_, host.c_str(), port,
                                                  /*sourcehost=*/"127.0.0.1", /*localport=*/0) == SSH_OK;
    if (!is_open) {
      throw Error(
          fmt::format("the jump host {} cannot connect to {} port {}: {}", target_, host, port, LastError()),
          "check that the target is up, and that the jump host allows TCP forwarding");
    }
    pump_.emplace(channel_);
  }

  const std::string target_;
  const SshDestination destination_;
  SshSettings settings_;
  std::unique_ptr<Transport> proxy_;  // Outlives the session that runs over it.
  Handle<ssh_session_struct, ssh_free> session_;
  ssh_channel channel_ = nullptr;  // The session owns it.
  std::optional<SshPump> pump_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::unique_ptr<Transport> ConnectOverSsh(const std::string& target, const SshDestination& destination,
                                          const std::optional<SshSettings>& settings,
                                          LoginDialogue& dialogue) {
  auto connection = std::make_unique<SshConnection>(target, destination, settings, /*hops=*/0, dialogue);
  connection->StartShell();
  return connection;
}

}  // namespace xprof
