// The run's own directory on the target, for an uploaded app and its libraries. It is made only when needed.
#pragma once

#include <string>

#include "target/base/problem.h"
#include "target/link/link.h"
#include "target/link/messages.h"

namespace xprof {

// Both the keeper and the worker have a copy, so that either can remove the directory.
class Scratch {
 public:
  // `private_dir` holds the agent, and belongs to the user. It is empty for a local run, which uploads
  // nothing.
  explicit Scratch(const std::string& private_dir);

  bool is_remote() const { return !private_dir_.empty(); }
  const std::string& private_dir() const { return private_dir_; }
  std::string AppPath(const std::string& name) const;
  std::string LibraryDir() const { return path_ + "/lib"; }

  // Takes the file's bytes from the link. It takes all of them even if it cannot store them.
  Problem Receive(const UploadRequest& upload, Link& link) const;
  Problem CheckWritable() const;
  void Remove() const;

 private:
  std::string AppDir() const { return path_ + "/bin"; }

  std::string private_dir_;
  std::string path_;
};

}  // namespace xprof
