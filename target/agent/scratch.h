// The run's own directory on the target, for an uploaded app and its libraries. Made only when needed.
#pragma once

#include <string>

#include "target/link/link.h"
#include "target/link/messages.h"

namespace xprof {

class Scratch {
 public:
  // `private_dir` holds the agent, and belongs to the user. Empty for a local run, which uploads nothing.
  explicit Scratch(const std::string& private_dir);

  const std::string& private_dir() const { return private_dir_; }
  std::string AppPath(const std::string& name) const;
  std::string LibraryDir() const { return path_ + "/lib"; }

  // Takes the file's bytes from the link, all of them even if it cannot store them.
  Problem Receive(const UploadRequest& upload, Link& link) const;
  Problem CheckWritable() const;
  void Remove() const;

 private:
  std::string private_dir_;
  std::string path_;
};

}  // namespace xprof
