#include "target/base/posix.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace xprof {
namespace {

// After a failed read or write. If the descriptor was only not ready, waits until it is.
bool ShouldRetry(int fd, short events) {
  if (errno == EINTR) return true;
  if (errno != EAGAIN) return false;
  pollfd ready{fd, events, 0};
  poll(&ready, 1, /*timeout=*/-1);
  return true;
}

}  // namespace

Pipe::Pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  read_end.Reset(ends[0]);
  write_end.Reset(ends[1]);
}

UniqueFd AnonymousFile() {
#ifdef SYS_memfd_create
  // Old C libraries lack the names of the flags.
  constexpr unsigned kCloseOnExec = 1;   // MFD_CLOEXEC
  constexpr unsigned kAllowSealing = 2;  // MFD_ALLOW_SEALING
  UniqueFd memory(static_cast<int>(syscall(SYS_memfd_create, "xprof", kCloseOnExec | kAllowSealing)));
  if (memory) return memory;
#endif
  for (std::string path : {"/dev/shm/xprof-XXXXXX", "/tmp/xprof-XXXXXX"}) {
    UniqueFd file(mkostemp(&path[0], O_CLOEXEC));
    if (!file) continue;
    if (unlink(path.c_str()) == 0) return file;
  }
  return {};
}

uint64_t NowNs(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * kSecond + static_cast<uint64_t>(now.tv_nsec);
}

timespec ToTimespec(uint64_t ns) {
  return {static_cast<time_t>(ns / kSecond), static_cast<long>(ns % kSecond)};
}

ssize_t ReadSome(int fd, void* data, size_t size) {
  for (;;) {
    const ssize_t count = read(fd, data, size);
    if (count >= 0 || !ShouldRetry(fd, POLLIN)) return count;
  }
}

bool WriteAll(int fd, const void* data, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = write(fd, static_cast<const char*>(data) + done, size - done);
    if (count >= 0) {
      done += static_cast<size_t>(count);
    } else if (!ShouldRetry(fd, POLLOUT)) {
      return false;
    }
  }
  return true;
}

std::string ReadToEnd(int fd, size_t max_bytes) {
  std::string bytes;
  char block[16384];
  while (bytes.size() < max_bytes) {
    const ssize_t count = ReadSome(fd, block, std::min(sizeof block, max_bytes - bytes.size()));
    if (count <= 0) break;
    bytes.append(block, static_cast<size_t>(count));
  }
  return bytes;
}

std::string ReadSmallFile(const std::string& path, size_t max_bytes) {
  const UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return fd ? ReadToEnd(fd.get(), max_bytes) : std::string();
}

std::vector<char*> ExecArray(const std::vector<std::string>& strings) {
  std::vector<char*> array;
  array.reserve(strings.size() + 1);
  for (const std::string& text : strings) array.push_back(const_cast<char*>(text.c_str()));
  array.push_back(nullptr);
  return array;
}

void GiveThreadsRoomyStacks() {
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 18)
  constexpr size_t kUsualStackBytes = size_t{8} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kUsualStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
#endif
}

std::string ErrnoText(int error) { return std::generic_category().message(error); }

}  // namespace xprof
