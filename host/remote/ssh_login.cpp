#include "host/remote/ssh_login.h"

#include <fmt/format.h>
#include <libssh/callbacks.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <vector>

#include "host/base/values.h"
#include "host/remote/ssh_errors.h"
#include "target/base/text.h"

namespace xprof {
namespace {

struct LoginMethod {
  const char* name;     // In PreferredAuthentications.
  const char* keyword;  // The setting that turns it off.
  int flag;
  int tries_left = 1;
};

constexpr LoginMethod kLoginMethods[] = {
    {"publickey", "pubkeyauthentication", SSH_AUTH_METHOD_PUBLICKEY},
    {"gssapi-with-mic", "gssapiauthentication", SSH_AUTH_METHOD_GSSAPI_MIC},
    {"keyboard-interactive", "kbdinteractiveauthentication", SSH_AUTH_METHOD_INTERACTIVE},
    {"password", "passwordauthentication", SSH_AUTH_METHOD_PASSWORD}};

constexpr int kPasswordMethods = SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE;

// For each secret that is typed.
int TriesAtTyping(const LoginContext& login) {
  constexpr int kUsualTries = 3;
  if (!login.MayPrompt()) return 0;
  const std::string setting = login.settings.Value("numberofpasswordprompts");
  return setting.empty() ? kUsualTries : std::stoi(setting);
}

// In the order in which to try them.
std::vector<LoginMethod> AllowedMethods(const LoginContext& login) {
  const std::vector<std::string> preferred = Split(login.settings.Value("preferredauthentications"), ',');
  const auto place_of = [&](const LoginMethod& method) { return std::ranges::find(preferred, method.name); };

  std::vector<LoginMethod> methods;
  for (LoginMethod method : kLoginMethods) {
    if (login.settings.IsOff(method.keyword)) continue;
    if (method.flag == SSH_AUTH_METHOD_GSSAPI_MIC && !login.settings.IsOn(method.keyword)) continue;
    if (!preferred.empty() && place_of(method) == preferred.end()) continue;
    if ((method.flag & kPasswordMethods) != 0) method.tries_left = TriesAtTyping(login);
    methods.push_back(method);
  }
  std::ranges::stable_sort(methods, std::less(), place_of);
  return methods;
}

class Authentication {
 public:
  Authentication(ssh_session session, const LoginContext& login) : session_(session), login_(login) {}

  // A server may want several methods in a row, so each is tried until it succeeds in part or is used up.
  void Run() {
    std::vector<LoginMethod> methods = AllowedMethods(login_);
    int status = ssh_userauth_none(session_, /*username=*/nullptr);
    while (status != SSH_AUTH_SUCCESS) {
      if (status == SSH_AUTH_ERROR || status == SSH_AUTH_AGAIN) {
        Fail(fmt::format("{} broke off the login ({})", login_.target, ssh_get_error(session_)),
             "if your ssh-agent holds many keys, set IdentityFile and 'IdentitiesOnly yes' in your "
             "ssh_config");
      }

      const int offered = ssh_userauth_list(session_, /*username=*/nullptr);
      const auto method = std::ranges::find_if(methods, [&](const LoginMethod& candidate) {
        return (offered & candidate.flag) != 0 && candidate.tries_left > 0;
      });
      if (method == methods.end()) FailAsRefused(offered);
      --method->tries_left;
      status = Try(method->flag);
    }
  }

 private:
  int Try(int method) {
    if (method == SSH_AUTH_METHOD_PUBLICKEY) return TryKeys();
    if (method == SSH_AUTH_METHOD_GSSAPI_MIC) throw LibsshLacks("OpenSSH's Kerberos logins (GSSAPI)");
    return method == SSH_AUTH_METHOD_INTERACTIVE ? TryKeyboardInteractive() : TryPassword();
  }

  std::string Ask(const std::string& question, Echo echo) {
    has_asked_ = true;
    return login_.dialogue.Ask(question, echo).value_or("");
  }

  // libssh can offer all of an agent's keys or none. So under IdentitiesOnly it gets none, and a key that
  // the agent may hold unlocked is left to ssh.
  bool IsAgentWithheld() const {
    return login_.settings.IsOn("identitiesonly") && !login_.settings.AgentSocket().empty();
  }

  // An ssh_auth_callback, for a locked key. libssh is C, so nothing may be thrown through it.
  static int AskForPassphrase(const char* question, char* answer, size_t size, int /*echo*/, int /*verify*/,
                              void* authentication) {
    auto& self = *static_cast<Authentication*>(authentication);
    self.is_key_locked_ = true;
    try {
      if (!self.login_.MayPrompt() || self.IsAgentWithheld() || self.cancelled_) return -1;
      const std::string typed = self.Ask(
          fmt::format("{} for your SSH key, to log in to {}: ", Trim(question, ": "), self.login_.target),
          Echo::kOff);
      if (typed.size() >= size) return -1;
      const size_t length = typed.copy(answer, size);
      answer[length] = '\0';
      return 0;
    } catch (const Error&) {
      self.cancelled_ = std::current_exception();
      return -1;
    }
  }

  int TryEveryKey() {
    // libssh keeps the pointer, and cannot be given a null one.
    static ssh_callbacks_struct none{.size = sizeof none};
    ssh_callbacks_struct callbacks{
        .size = sizeof callbacks, .userdata = this, .auth_function = AskForPassphrase};
    ssh_set_callbacks(session_, &callbacks);
    const int status = ssh_userauth_publickey_auto(session_, /*username=*/nullptr, /*passphrase=*/nullptr);
    ssh_set_callbacks(session_, &none);
    if (cancelled_) std::rethrow_exception(cancelled_);
    return status;
  }

  int TryKeys() {
    int status = TryEveryKey();
    const bool may_have_mistyped = is_key_locked_ && !IsAgentWithheld();
    for (int tried = 1; status == SSH_AUTH_DENIED && may_have_mistyped && tried < TriesAtTyping(login_);
         ++tried) {
      status = TryEveryKey();
    }

    // Some servers announce that they take RSA signatures with SHA-2, and then take only those with SHA-1.
    const std::string allowed = login_.settings.Value(Lower(login_.settings.UserKeyKeyword()));
    if (status == SSH_AUTH_DENIED && Contains("," + allowed + ",", ",ssh-rsa,")) {
      ssh_options_set(session_, SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES, "ssh-rsa");
      status = TryEveryKey();
    }
    if (status == SSH_AUTH_DENIED && IsAgentWithheld()) throw LibsshLacks("IdentitiesOnly for an ssh-agent");
    return status;
  }

  // The server words these questions, so each is marked with its name.
  void AnswerServersQuestions() {
    const char* instruction = ssh_userauth_kbdint_getinstruction(session_);
    std::string preface = instruction != nullptr ? instruction : "";
    if (!preface.empty()) preface += '\n';

    const int count = ssh_userauth_kbdint_getnprompts(session_);
    for (int index = 0; index < count; ++index) {
      char may_echo = 0;
      const std::string question =
          ssh_userauth_kbdint_getprompt(session_, static_cast<unsigned>(index), &may_echo);
      const std::string text = fmt::format("{}({}) {}", preface, login_.target, question);
      preface.clear();
      const std::string answer = Ask(text, may_echo != 0 ? Echo::kOn : Echo::kOff);
      ssh_userauth_kbdint_setanswer(session_, static_cast<unsigned>(index), answer.c_str());
    }
  }

  int TryKeyboardInteractive() {
    while (true) {
      const int status = ssh_userauth_kbdint(session_, /*user=*/nullptr, /*submethods=*/nullptr);
      if (status != SSH_AUTH_INFO) return status;
      AnswerServersQuestions();
    }
  }

  int TryPassword() {
    const std::string password = Ask(fmt::format("Password on {}: ", login_.target), Echo::kOff);
    return ssh_userauth_password(session_, /*username=*/nullptr, password.c_str());
  }

  // After wrong answers ssh would do no better.
  [[noreturn]] void Fail(const std::string& cause, const std::string& remedy) const {
    if (has_asked_) throw Error("authentication failed: " + cause, remedy);
    throw LibsshFailure("authentication failed: " + cause, remedy);
  }

  [[noreturn]] void FailAsRefused(int offered) const {
    const std::string user = login_.settings.Value("user");
    std::string cause = login_.target + " refused every key" + (user.empty() ? "" : " of the user " + user);
    if ((offered & kPasswordMethods) != 0 && has_asked_) {
      cause += ", and the password";
    } else if ((offered & kPasswordMethods) != 0 && !login_.MayPrompt()) {
      cause += ", and a password can be asked for only on a terminal";
    }
    if (is_key_locked_) {
      Fail(cause + "; a key needs its passphrase",
           "unlock it with ssh-add, or type the passphrase on a terminal");
    }

    std::string remedy = fmt::format(
        "check User and IdentityFile in your ssh_config, or install your key with 'ssh-copy-id {}'",
        login_.target);
    const std::vector<std::string> lines = login_.offer.MissingLineForRsaKey(login_.settings);
    if (!lines.empty()) {
      remedy =
          "for an RSA key on so old a server, " + HowToAddLines(lines, login_.destination) + "; or " + remedy;
    }
    Fail(cause, remedy);
  }

  ssh_session session_;
  const LoginContext& login_;
  bool has_asked_ = false;
  bool is_key_locked_ = false;
  std::exception_ptr cancelled_;  // To be thrown again once libssh has returned.
};

}  // namespace

void Authenticate(ssh_session session, const LoginContext& login) { Authentication(session, login).Run(); }

}  // namespace xprof
