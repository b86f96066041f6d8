#include "host/report/output.h"

#include <fcntl.h>

#include <sys/ioctl.h>
#include <cerrno>

namespace xprof {

Output::Output(int fd)
    : name_(fd == STDOUT_FILENO ? "standard output" : "standard error"),
      fd_(fd),
      is_terminal_(isatty(fd) != 0) {}

Output::Output(const fs::path& path) : name_(path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const bool is_descriptor =
      name_.starts_with("/dev/std") || name_.starts_with("/dev/fd/") || name_.starts_with("/proc/self/fd/");
  if (is_descriptor || (fs::exists(status) && !fs::is_regular_file(status))) {
    device_.Reset(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!device_) throw CannotWrite(path, errno);
    fd_ = device_.get();
    is_terminal_ = isatty(fd_) != 0;
    return;
  }
  const fs::path real = fs::weakly_canonical(path, error);
  fd_ = file_.emplace(error ? path : real).fd();
}

size_t Output::TerminalWidth() const {
  winsize size{};
  return is_terminal_ && ioctl(fd_, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void Output::Write(std::string_view text) {
  constexpr size_t kBufferBytes = 64 << 10;
  buffer_ += text;
  if (fd_ >= 0 && buffer_.size() >= kBufferBytes) Flush();
}

void Output::Finish() {
  Flush();
  if (file_) file_->Commit();
}

void Output::Flush() {
  if (!WriteAll(fd_, buffer_)) {
    if (errno == EPIPE) throw ReaderGone();
    throw CannotWrite(name_, errno);
  }
  buffer_.clear();
}

}  // namespace xprof
