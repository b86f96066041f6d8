#include "host/remote/host_keys.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <cerrno>
#include <span>
#include <sstream>
#include <vector>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/base/files.h"
#include "host/base/handle.h"
#include "host/remote/libssh_options.h"
#include "host/remote/ssh_errors.h"
#include "host/remote/transport.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr const char* kNoFile = "/dev/null";

struct ServerKey {
  std::string type;
  std::string base64;
  std::string fingerprint;
};

ServerKey KeyOfServer(ssh_session session) {
  ssh_key key = nullptr;
  if (ssh_get_server_publickey(session, &key) != SSH_OK) return {};
  const Handle<ssh_key_struct, ssh_key_free> owner(key);
  char* base64 = nullptr;
  ssh_pki_export_pubkey_base64(key, &base64);
  ServerKey described{.type = ssh_key_type_to_char(ssh_key_type(key)), .base64 = TakeString(base64)};

  unsigned char* hash = nullptr;
  size_t size = 0;
  if (ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) != 0) return described;
  described.fingerprint = TakeString(ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size));
  ssh_clean_pubkey_hash(&hash);
  return described;
}

// The keys of that host in one file, as lines that fit any name.
std::string LookUpHost(const std::string& name, const std::string& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};
  const ProgramOutput found = RunProgram({"ssh-keygen", "-F", name, "-f", file});
  if (!found.errors.empty())
    throw LibsshLacks("a way to read " + file + " (" + LastWords(found.errors) + ")");

  std::string lines;
  for (const std::string& line : Split(found.text, '\n')) {
    std::string hosts;
    std::string type;
    std::string key;
    std::istringstream(line) >> hosts >> type >> key;
    if (hosts.starts_with('#')) continue;
    if (hosts.starts_with('@')) throw LibsshLacks(hosts + ", as in " + file);
    lines += fmt::format("* {} {}\n", type, key);
  }
  return lines;
}

std::string Base64(std::span<const unsigned char, SHA_DIGEST_LENGTH> bytes) {
  unsigned char text[2 * SHA_DIGEST_LENGTH];
  const int size = EVP_EncodeBlock(text, bytes.data(), bytes.size());
  return {text, text + size};
}

// For HashKnownHosts. sshd(8) describes the form.
std::string HashedName(const std::string& name) {
  unsigned char salt[SHA_DIGEST_LENGTH] = {};
  unsigned char hash[SHA_DIGEST_LENGTH] = {};
  RAND_bytes(salt, sizeof salt);
  HMAC(EVP_sha1(), salt, sizeof salt, reinterpret_cast<const unsigned char*>(name.data()), name.size(), hash,
       /*md_len=*/nullptr);
  return "|1|" + Base64(salt) + "|" + Base64(hash);
}

// As for ssh, accept-new does not cover a host that has other keys on file.
bool MayTrustKey(const LoginContext& login, bool is_host_new, const std::string& finding) {
  const std::string checking = login.settings.Value("stricthostkeychecking");
  if (login.settings.IsOff("stricthostkeychecking") || (checking == "accept-new" && is_host_new)) return true;
  if (checking == "yes" || checking == "true" || !login.MayPrompt()) return false;
  return login.dialogue.Ask("The " + finding + ".\nTrust it and go on (yes/no)? ", Echo::kOn) == "yes";
}

}  // namespace

KnownHostKeys::KnownHostKeys(ssh_session session, const SshSettings& settings) : session_(session) {
  const std::string host = settings.Value("hostname");
  const std::string port = settings.Value("port");
  name_ = port == "22" ? host : fmt::format("[{}]:{}", host, port);
  if (!settings.are_from_openssh()) return;

  found_lines_ = AnonymousFile();
  WriteAll(found_lines_.get(), FindLines(settings));
  const std::string path = fmt::format("/proc/self/fd/{}", found_lines_.get());
  ssh_options_set(session_, SSH_OPTIONS_KNOWNHOSTS, path.c_str());
  ssh_options_set(session_, SSH_OPTIONS_GLOBAL_KNOWNHOSTS, kNoFile);
}

std::string KnownHostKeys::FindLines(const SshSettings& settings) {
  std::vector<std::string> files = settings.KnownHostsFiles("userknownhostsfile");
  file_for_new_keys_ = files.empty() ? kNoFile : files.front();
  const std::vector<std::string> global_files = settings.KnownHostsFiles("globalknownhostsfile");
  files.insert(files.end(), global_files.begin(), global_files.end());

  std::string lines;
  for (const std::string& file : files) {
    if (lines.empty()) file_with_keys_ = file;
    lines += LookUpHost(name_, file);
  }

  const std::string bare_name = settings.Value("hostname");
  if (!lines.empty() || bare_name == name_) return lines;
  for (const std::string& file : files) {
    if (!LookUpHost(bare_name, file).empty())
      throw LibsshLacks("known hosts without their port, as in " + file);
  }
  return {};
}

// Without OpenSSH there is one file, whose name libssh knows once it has connected.
std::string KnownHostKeys::FileOrLibsshsOwn(const std::string& file) const {
  return file.empty() ? SshOption(session_, SSH_OPTIONS_KNOWNHOSTS) : file;
}

void KnownHostKeys::Check(const LoginContext& login) const {
  // If libssh has read "StrictHostKeyChecking no", it passes any key, even a changed one.
  const bool libssh_would_pass = ssh_session_is_known_server(session_) == SSH_KNOWN_HOSTS_OK;
  const int strict = 1;
  ssh_options_set(session_, SSH_OPTIONS_STRICTHOSTKEYCHECK, &strict);
  const ssh_known_hosts_e state = ssh_session_is_known_server(session_);
  if (state == SSH_KNOWN_HOSTS_OK) return;

  const ServerKey key = KeyOfServer(session_);
  const std::string file = FileOrLibsshsOwn(file_with_keys_);
  if (state == SSH_KNOWN_HOSTS_CHANGED) {
    throw Error(
        fmt::format("the host key of {} has changed, to {}; someone may be intercepting the connection",
                    login.target, key.fingerprint),
        "if the target's owner confirms the new key, run: " +
            ShellCommand({"ssh-keygen", "-f", file, "-R", name_}));
  }
  if (state == SSH_KNOWN_HOSTS_ERROR) {
    throw LibsshFailure(fmt::format("cannot check the host key of {}", login.target),
                        fmt::format("correct the lines for {} in {}", name_, file));
  }

  const bool is_host_new = state != SSH_KNOWN_HOSTS_OTHER;
  const std::string finding = fmt::format(
      "host key of {} is not known{}; its fingerprint is {}", login.target,
      is_host_new ? ""
                  : fmt::format(": it is of type {}, and {} has only another type for it", key.type, file),
      key.fingerprint);
  const std::string name = login.settings.IsOn("hashknownhosts") ? HashedName(name_) : name_;
  const std::string line = Join({name, key.type, key.base64}, " ");
  if (libssh_would_pass || MayTrustKey(login, is_host_new, finding)) {
    Remember(login, line);
    return;
  }

  std::string remedy = fmt::format("if that is right, run: echo {} >> {}", ShellQuote(line),
                                   ShellQuote(FileOrLibsshsOwn(file_for_new_keys_)));
  if (!is_host_new && login.offer.HasOnlyOldRsa()) {
    remedy = "if the key on file is its RSA key, " +
             HowToAddLines({"HostKeyAlgorithms +ssh-rsa"}, login.destination) + "; or, " + remedy;
  }
  throw Error("the " + finding, remedy);
}

void KnownHostKeys::Remember(const LoginContext& login, const std::string& line) const {
  const fs::path path = FileOrLibsshsOwn(file_for_new_keys_);
  if (path == kNoFile) return;
  const std::string old_text = ReadSmallFile(path);
  const std::string separator = old_text.empty() || old_text.ends_with('\n') ? "" : "\n";

  login.dialogue.TakeTerminal();  // Or the message could land in another login's question.
  mkdir(path.parent_path().c_str(), S_IRWXU);
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file && WriteAll(file.get(), separator + line + "\n")) {
    Say(fmt::format("Added the host key of {} to {}", login.target, path.string()));
  } else {
    const std::string cause = ErrnoText(errno);
    Warn(fmt::format("Cannot remember the host key of {} in {}: {}", login.target, path.string(), cause));
  }
}

}  // namespace xprof
