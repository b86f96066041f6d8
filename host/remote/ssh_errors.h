// The two ways in which a login through libssh hands over to the user's own ssh.
#pragma once

#include <string>

#include "host/base/error.h"

namespace xprof {

// The settings or the server need something that libssh cannot do.
class LibsshLacks : public Error {
 public:
  explicit LibsshLacks(const std::string& feature)
      : Error("libssh lacks " + feature, "install OpenSSH's client, which xprof then uses") {}
};

// libssh has failed in a way that ssh now and then does not, as with a host's second address or an unusual
// key. If ssh fails too, this error is the one to show.
class LibsshFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace xprof
