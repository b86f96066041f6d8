#include "host/remote/ssh_login.h"

#include <fmt/format.h>
#include <libssh/callbacks.h>

#include <exception>
#include <optional>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/base/handle.h"
#include "host/remote/prompt.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr int kTries = 3;  // For each secret that is typed, as in OpenSSH.
constexpr unsigned kDefaultSshPort = 22;

// Frees a string that libssh has allocated.
std::string TakeString(char* text) {
  const Handle<char, ssh_string_free_char> owner(text);
  return text != nullptr ? text : "";
}

std::string Fingerprint(ssh_session session) {
  ssh_key key = nullptr;
  unsigned char* hash = nullptr;
  size_t size = 0;
  if (ssh_get_server_publickey(session, &key) != SSH_OK) return {};
  const Handle<ssh_key_struct, ssh_key_free> owner(key);
  if (ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) != 0) return {};
  std::string text = TakeString(ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size));
  ssh_clean_pubkey_hash(&hash);
  return text;
}

bool MayTrustNewKey(ssh_session session, const LoginPolicy& policy) {
  const std::string& checking = policy.host_key_checking;
  if (checking == "no" || checking == "off" || checking == "false" || checking == "accept-new") return true;
  if (checking == "yes" || checking == "true" || !policy.may_prompt) return false;
  const std::string question =
      fmt::format("The host key of {} is not known. Its fingerprint is {}.\nTrust it and go on (yes/no)? ",
                  policy.target, Fingerprint(session));
  return policy.dialogue.Ask(question, Echo::kOn) == "yes";
}

// Answers libssh when it finds a key locked. libssh is C, so nothing may be thrown through it.
struct Passphrases {
  const LoginPolicy& policy;
  bool was_needed = false;
  std::exception_ptr cancelled;  // To be thrown again once libssh has returned.

  // An ssh_auth_callback.
  static int Ask(const char* question, char* answer, size_t size, int /*echo*/, int /*verify*/, void* self) {
    auto& state = *static_cast<Passphrases*>(self);
    state.was_needed = true;
    try {
      if (!state.policy.may_prompt || state.cancelled) return -1;
      const std::optional<std::string> typed = state.policy.dialogue.Ask(
          fmt::format("{} for your SSH key, to log in to {}: ", Trim(question, ": "), state.policy.target),
          Echo::kOff);
      if (!typed || typed->size() >= size) return -1;
      const size_t length = typed->copy(answer, size);
      answer[length] = '\0';
      return 0;
    } catch (const Error&) {
      state.cancelled = std::current_exception();
      return -1;
    }
  }
};

int TryKeys(ssh_session session, Passphrases& passphrases) {
  // libssh keeps the pointer, and cannot be given a null one.
  static ssh_callbacks_struct none{.size = sizeof none};
  ssh_callbacks_struct callbacks{
      .size = sizeof callbacks, .userdata = &passphrases, .auth_function = Passphrases::Ask};
  ssh_set_callbacks(session, &callbacks);
  int status = SSH_AUTH_DENIED;
  for (int attempt = 0; attempt < kTries && status == SSH_AUTH_DENIED; ++attempt) {
    status = ssh_userauth_publickey_auto(session, /*username=*/nullptr, /*passphrase=*/nullptr);
    const bool may_have_mistyped = passphrases.was_needed && passphrases.policy.may_prompt;
    if (!may_have_mistyped || passphrases.cancelled) break;
  }
  ssh_set_callbacks(session, &none);
  if (passphrases.cancelled) std::rethrow_exception(passphrases.cancelled);
  return status;
}

// The server words these questions, so each is marked with its name.
void AnswerServersQuestions(ssh_session session, const LoginPolicy& policy) {
  const char* instruction = ssh_userauth_kbdint_getinstruction(session);
  std::string preface = instruction != nullptr ? instruction : "";
  if (!preface.empty()) preface += '\n';

  const int count = ssh_userauth_kbdint_getnprompts(session);
  for (int index = 0; index < count; ++index) {
    char may_echo = 0;
    const std::string question =
        ssh_userauth_kbdint_getprompt(session, static_cast<unsigned>(index), &may_echo);
    const std::string text = fmt::format("{}({}) {}", preface, policy.target, question);
    preface.clear();
    const std::string answer = policy.dialogue.Ask(text, may_echo != 0 ? Echo::kOn : Echo::kOff).value_or("");
    ssh_userauth_kbdint_setanswer(session, static_cast<unsigned>(index), answer.c_str());
  }
}

int TryKeyboardInteractive(ssh_session session, const LoginPolicy& policy) {
  while (true) {
    const int status = ssh_userauth_kbdint(session, /*user=*/nullptr, /*submethods=*/nullptr);
    if (status != SSH_AUTH_INFO) return status;
    AnswerServersQuestions(session, policy);
  }
}

int TryPassword(ssh_session session, const LoginPolicy& policy) {
  const std::string password =
      policy.dialogue.Ask(fmt::format("Password on {}: ", policy.target), Echo::kOff).value_or("");
  return ssh_userauth_password(session, /*username=*/nullptr, password.c_str());
}

Error Refused(ssh_session session, const LoginPolicy& policy, int methods, bool key_is_locked) {
  const bool takes_password = (methods & (SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE)) != 0;
  const std::string user = SshOption(session, SSH_OPTIONS_USER);
  std::string cause = fmt::format("authentication failed: {} refused every key{}", policy.target,
                                  user.empty() ? "" : " of the user " + user);
  if (takes_password) {
    cause +=
        policy.may_prompt ? ", and the password" : ", and a password can be asked for only on a terminal";
  }

  if (key_is_locked) {
    return {cause + "; a key needs its passphrase",
            "unlock it with ssh-add, or type the passphrase on a terminal"};
  }
  if ((methods & SSH_AUTH_METHOD_GSSAPI_MIC) != 0) {
    return {cause, "for a Kerberos login, pass -ssh-command ssh"};
  }
  return {
      cause,
      fmt::format("check User and IdentityFile in your ssh_config, or install your key with 'ssh-copy-id {}'",
                  policy.target)};
}

}  // namespace

std::string SshOption(ssh_session session, ssh_options_e option) {
  char* value = nullptr;
  ssh_options_get(session, option, &value);
  return TakeString(value);
}

unsigned SshPort(ssh_session session) {
  unsigned port = 0;
  ssh_options_get_port(session, &port);
  return port;
}

void CheckHostKey(ssh_session session, const LoginPolicy& policy) {
  const ssh_known_hosts_e state = ssh_session_is_known_server(session);
  if (state == SSH_KNOWN_HOSTS_OK) return;
  const std::string file = SshOption(session, SSH_OPTIONS_KNOWNHOSTS);
  const std::string host = SshOption(session, SSH_OPTIONS_HOST);
  const unsigned port = SshPort(session);

  if (state == SSH_KNOWN_HOSTS_CHANGED || state == SSH_KNOWN_HOSTS_OTHER) {
    const std::string entry = port == kDefaultSshPort ? host : fmt::format("[{}]:{}", host, port);
    throw Error(
        fmt::format("the host key of {} has changed, to {}; someone may be intercepting the connection",
                    policy.target, Fingerprint(session)),
        "if the target's owner confirms the new key, run: " +
            ShellCommand({"ssh-keygen", "-f", file, "-R", entry}));
  }
  if (state == SSH_KNOWN_HOSTS_ERROR) {
    throw Error(fmt::format("cannot check the host key of {}: {}", policy.target, ssh_get_error(session)),
                "check " + file);
  }
  if (!MayTrustNewKey(session, policy)) {
    throw Error(fmt::format("the host key of {} is not known; its fingerprint is {}", policy.target,
                            Fingerprint(session)),
                fmt::format("if that is right, run: ssh-keyscan -p {} {} >> {}", port, ShellQuote(host),
                            ShellQuote(file)));
  }

  policy.dialogue.TakeTerminal();  // Or the message could land in another login's question.
  if (ssh_session_update_known_hosts(session) == SSH_OK) {
    Say(fmt::format("Added the host key of {} to {}", policy.target, file));
  } else {
    Warn(fmt::format("Cannot remember the host key of {}: {}", policy.target, ssh_get_error(session)));
  }
}

// A server may want several methods in a row, so each is tried until it succeeds in part or is used up.
void Authenticate(ssh_session session, const LoginPolicy& policy) {
  Passphrases passphrases{policy};
  bool has_tried_keys = false;
  int interactive_left = policy.may_prompt ? kTries : 0;
  int passwords_left = interactive_left;

  int status = ssh_userauth_none(session, /*username=*/nullptr);
  while (status != SSH_AUTH_SUCCESS) {
    if (status == SSH_AUTH_ERROR || status == SSH_AUTH_AGAIN) {
      throw Error(fmt::format("authentication failed: {} broke off the login ({})", policy.target,
                              ssh_get_error(session)),
                  "if your ssh-agent holds many keys, unset SSH_AUTH_SOCK and set IdentityFile, or pass "
                  "-ssh-command ssh");
    }

    const int methods = ssh_userauth_list(session, /*username=*/nullptr);
    if ((methods & SSH_AUTH_METHOD_PUBLICKEY) != 0 && !has_tried_keys) {
      has_tried_keys = true;
      status = TryKeys(session, passphrases);
    } else if ((methods & SSH_AUTH_METHOD_INTERACTIVE) != 0 && interactive_left > 0) {
      --interactive_left;
      status = TryKeyboardInteractive(session, policy);
    } else if ((methods & SSH_AUTH_METHOD_PASSWORD) != 0 && passwords_left > 0) {
      --passwords_left;
      status = TryPassword(session, policy);
    } else {
      throw Refused(session, policy, methods, passphrases.was_needed);
    }
  }
}

}  // namespace xprof
