#include "target/agent/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "target/agent/kept_uploads.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

Problem CannotWrite(const std::string& path, int error) {
  return {"cannot write " + path + " on the target (" + ErrnoText(error) + ")",
          "free some space there, or name another directory with -target-tmp-dir"};
}

UniqueFd CreateNewFile(const std::string& path, mode_t mode) {
  return UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

// After a failure it goes on reading, so that the next upload does not get the rest of this one.
Problem ReceiveIntoFile(Link& link, const UniqueFd& file, const std::string& path, uint64_t size) {
  Problem problem;
  if (!file) problem = CannotWrite(path, errno);

  uint64_t received = 0;
  std::string part;
  while (link.Receive(Channel::kFiles, part) && !part.empty()) {
    if (!problem.failed() && !WriteAll(file.get(), part)) problem = CannotWrite(path, errno);
    received += part.size();
  }

  if (!problem.failed() && received != size) return CannotWrite(path, EIO);
  return problem;
}

}  // namespace

// The time keeps the name unique when several machines share one home directory.
Scratch::Scratch(const std::string& private_dir)
    : private_dir_(private_dir),
      path_(private_dir + "/run-" + std::to_string(getpid()) + "-" + std::to_string(NowNs(CLOCK_REALTIME))) {}

std::string Scratch::AppPath(const std::string& name) const { return AppDir() + "/" + BaseName(name); }

std::string Scratch::PrepareFor(const UploadRequest& upload) const {
  for (const std::string& directory : {path_, AppDir(), LibraryDir(), upload.tracer_dir}) {
    mkdir(directory.c_str(), S_IRWXU);
  }

  const std::string name = BaseName(upload.name);
  return upload.kind == UploadKind::kApp ? AppPath(name) : LibraryDir() + "/" + name;
}

bool Scratch::Reuse(const UploadRequest& upload, const std::string& hash) const {
  return KeptUploads(private_dir_).Restore(hash, upload.size, PrepareFor(upload));
}

Problem Scratch::Receive(const UploadRequest& upload, Link& link) const {
  const std::string path = PrepareFor(upload);
  const UniqueFd file = CreateNewFile(path, S_IRWXU);
  Problem problem = ReceiveIntoFile(link, file, path, upload.size);
  if (problem.failed()) return problem;
  if (upload.kind != UploadKind::kTracer) {
    KeptUploads(private_dir_).Keep(path);
    return {};
  }

  // A tracer stays for later runs. It gets its place only now, so that none of them finds half a file.
  const std::string lasting_path = upload.tracer_dir + "/" + BaseName(path);
  if (rename(path.c_str(), lasting_path.c_str()) != 0) return CannotWrite(path, errno);
  return {};
}

Problem Scratch::CheckWritable() const {
  // A full file system may still take an empty file.
  constexpr size_t kTrialBytes = size_t{64} << 10;
  if (!is_remote()) return {};

  const UniqueFd file = CreateNewFile(path_, S_IRUSR | S_IWUSR);
  const bool is_written = file && WriteAll(file.get(), std::string(kTrialBytes, 'x'));
  const int error = errno;
  unlink(path_.c_str());
  return is_written ? Problem() : CannotWrite("in " + private_dir_, error);
}

// Whatever the app itself wrote beside its binary goes too, as far as it is plain files.
void Scratch::Remove() const {
  if (!is_remote()) return;
  for (const std::string& directory : {AppDir(), LibraryDir(), path_}) {
    for (const std::string& name : ListDirectory(directory)) unlink((directory + "/" + name).c_str());
    rmdir(directory.c_str());
  }
}

}  // namespace xprof
