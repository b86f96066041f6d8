// Descriptors, clocks and threads: the little of POSIX that the host, the agent and the tracers all use.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

namespace xprof {

// Every time is kept in nanoseconds.
constexpr uint64_t kMicrosecond = 1000;
constexpr uint64_t kMillisecond = 1000 * kMicrosecond;
constexpr uint64_t kSecond = 1000 * kMillisecond;

// Owns a descriptor, and closes it. It is false when it has none.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.Release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    Reset(other.Release());
    return *this;
  }
  ~UniqueFd() { Reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }
  void Reset(int fd = -1) {
    if (fd_ >= 0) close(fd_);
    fd_ = fd;
  }

 private:
  int fd_ = -1;
};

// Both ends close on exec. Throws std::system_error when descriptors have run out.
struct Pipe {
  Pipe();
  UniqueFd read_end;
  UniqueFd write_end;
};

// A file with no name, in memory if the kernel can. Invalid on failure.
UniqueFd AnonymousFile();

uint64_t NowNs(clockid_t clock = CLOCK_MONOTONIC);
timespec ToTimespec(uint64_t ns);

// These retry on EINTR, and wait on a non-blocking descriptor as on a blocking one.
ssize_t ReadSome(int fd, void* data, size_t size);
bool WriteAll(int fd, const void* data, size_t size);
inline bool WriteAll(int fd, const std::string& bytes) { return WriteAll(fd, bytes.data(), bytes.size()); }
std::string ReadToEnd(int fd, size_t max_bytes);

// Empty when the file cannot be read.
std::string ReadSmallFile(const std::string& path, size_t max_bytes = size_t{64} << 20);

// A null-terminated array for exec, which points into `strings`.
std::vector<char*> ExecArray(const std::vector<std::string>& strings);

// A new thread's stack is otherwise as small as 'ulimit -s' says. Call before any thread starts.
void GiveThreadsRoomyStacks();

// Like strerror, but safe in threads.
std::string ErrnoText(int error);

}  // namespace xprof
