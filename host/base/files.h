#pragma once

#include <filesystem>
#include <string>

#include "host/base/error.h"
#include "target/protocol/posix.h"

namespace xprof {

namespace fs = std::filesystem;

Error CannotWrite(const fs::path& path, int error);

// Empty when the variable is not set.
std::string Environment(const char* name);
fs::path HomeDirectory();
// Where agents and tracers lie, relative to the running command.
fs::path LibexecDirectory();

// A file that appears under its name whole, or not at all.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  int fd() const { return fd_.get(); }
  void Write(const std::string& bytes);
  void Commit();

 private:
  fs::path path_;
  fs::path temporary_;
  UniqueFd fd_;
};

}  // namespace xprof
