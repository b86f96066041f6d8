// A directory for one test's files.
#pragma once

#include <fstream>
#include <string>

#include "host/base/files.h"

namespace xprof {

class ScratchDirectory {
 public:
  ScratchDirectory() : directory_({"/tmp"}) {}

  const fs::path& path() const { return directory_.path(); }
  fs::path operator/(const fs::path& name) const { return path() / name; }

  // Makes the file, with the directories that lead to it, and returns its path.
  fs::path Write(const fs::path& name, const std::string& contents) const {
    fs::path file = path() / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
  }

 private:
  TemporaryDirectory directory_;
};

}  // namespace xprof
