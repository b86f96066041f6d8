// Proves the server to us.
#pragma once

#include <libssh/libssh.h>

#include <string>

#include "host/remote/ssh_login.h"
#include "host/remote/ssh_settings.h"
#include "target/base/posix.h"

namespace xprof {

// The keys that are on file for one host. libssh reads only two files, and not every line that ssh takes.
// So where there is OpenSSH, its ssh-keygen finds the lines, and libssh gets just those.
class KnownHostKeys {
 public:
  // It must come before the connection, since the known types are asked for first. Throws LibsshLacks for
  // lines such as @cert-authority.
  KnownHostKeys(ssh_session session, const SshSettings& settings);

  // Throws unless the server's key is known, or may be trusted from now on.
  void Check(const LoginContext& login) const;

 private:
  std::string FindLines(const SshSettings& settings);
  std::string FileOrLibsshsOwn(const std::string& file) const;
  void Remember(const LoginContext& login, const std::string& line) const;

  ssh_session session_;
  std::string name_;  // As the files have it: host, or [host]:port.
  std::string file_for_new_keys_;
  std::string file_with_keys_;
  UniqueFd found_lines_;
};

}  // namespace xprof
