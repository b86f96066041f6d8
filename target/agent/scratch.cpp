#include "target/agent/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

Problem CannotStore(const std::string& path, int error) {
  return {"cannot write " + path + " on the target (" + ErrnoText(error) + ")",
          "free some space there, or name another directory with -target-tmp-dir"};
}

}  // namespace

// The time keeps the name unique when several machines share one home directory.
Scratch::Scratch(const std::string& private_dir)
    : private_dir_(private_dir),
      path_(private_dir + "/run-" + std::to_string(getpid()) + "-" + std::to_string(NowNs(CLOCK_REALTIME))) {}

std::string Scratch::AppPath(const std::string& name) const { return path_ + "/bin/" + BaseName(name); }

Problem Scratch::Receive(const UploadRequest& upload, Link& link) const {
  const std::string path =
      upload.kind == UploadKind::kApp ? AppPath(upload.name) : LibraryDir() + "/" + BaseName(upload.name);
  for (const std::string& directory : {path_, path_ + "/bin", LibraryDir(), upload.tracer_dir})
    mkdir(directory.c_str(), 0700);
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700));
  int error = file ? 0 : errno;
  uint64_t received = 0;
  for (std::string part; link.Receive(Channel::kFiles, part) && !part.empty(); received += part.size()) {
    if (error == 0 && !WriteAll(file.get(), part)) error = errno;
  }
  if (error == 0 && received != upload.size) error = EIO;
  const bool stays = error == 0 && upload.kind == UploadKind::kTracer;
  if (stays && rename(path.c_str(), (upload.tracer_dir + "/" + BaseName(upload.name)).c_str()) != 0)
    error = errno;
  return error == 0 ? Problem() : CannotStore(path, error);
}

Problem Scratch::CheckWritable() const {
  if (private_dir_.empty()) return {};
  const UniqueFd file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const int error = file && WriteAll(file.get(), std::string(size_t{64} << 10, 'x')) ? 0 : errno;
  unlink(path_.c_str());
  return error == 0 ? Problem() : CannotStore("in " + private_dir_, error);
}

// Whatever the app itself wrote beside its binary goes too, as far as it is plain files.
void Scratch::Remove() const {
  if (private_dir_.empty()) return;
  for (const std::string& directory : {path_ + "/bin/", LibraryDir() + "/", path_ + "/"}) {
    for (const std::string& name : ListDirectory(directory)) unlink((directory + name).c_str());
    rmdir(directory.c_str());
  }
}

}  // namespace xprof
