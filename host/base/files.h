#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/base/error.h"
#include "target/protocol/posix.h"

namespace xprof {

namespace fs = std::filesystem;

Error CannotWrite(const fs::path& path, int error);

// Empty when the variable is not set.
std::string Environment(const char* name);
fs::path HomeDirectory();
fs::path CacheDirectory();
// Where agents and tracers lie, relative to the running command.
fs::path LibexecDirectory();

// Removed with all that it holds.
class TemporaryDirectory {
 public:
  // In the first of `parents` that will take it.
  explicit TemporaryDirectory(const std::vector<fs::path>& parents);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// A file that appears under its name whole, or not at all.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  int fd() const { return fd_.get(); }
  const fs::path& temporary_path() const { return temporary_; }
  void Write(const std::string& bytes);
  void Commit();

 private:
  fs::path path_;
  fs::path temporary_;
  UniqueFd fd_;
};

}  // namespace xprof
