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
  // Puts the file in place from a copy that an earlier run has left. False if it must be uploaded.
  bool Reuse(const UploadRequest& upload, const std::string& hash) const;
  Problem CheckWritable() const;
  void Remove() const;

 private:
  std::string AppDir() const { return path_ + "/bin"; }
  // Makes the directories, and returns the upload's path.
  std::string PrepareFor(const UploadRequest& upload) const;

  std::string private_dir_;
  std::string path_;
};

}  // namespace xprof
