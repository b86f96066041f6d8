#include "target/base/byte_source.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

namespace xprof {

std::string ByteSource::Read(uint64_t offset, uint64_t count) const {
  if (!Holds(offset, count)) return {};
  std::string bytes(count, '\0');
  if (!ReadAt(offset, &bytes[0], count)) return {};
  return bytes;
}

bool MemorySource::ReadAt(uint64_t offset, void* data, size_t count) const {
  if (!Holds(offset, count)) return false;
  bytes_.copy(static_cast<char*>(data), count, offset);
  return true;
}

std::shared_ptr<FileSource> FileSource::Open(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return nullptr;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return nullptr;
  }

  // The path may have become a FIFO since the look above, and O_NONBLOCK keeps that from waiting.
  UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd || fstat(fd.get(), &status) != 0) return nullptr;
  return std::make_shared<FileSource>(std::move(fd), static_cast<uint64_t>(status.st_size));
}

bool FileSource::ReadAt(uint64_t offset, void* data, size_t count) const {
  if (!Holds(offset, count)) return false;
  size_t done = 0;
  while (done < count) {
    const ssize_t got =
        pread(fd_.get(), static_cast<char*>(data) + done, count - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    done += static_cast<size_t>(got);
  }
  return true;
}

}  // namespace xprof
