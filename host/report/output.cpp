#include "host/report/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

#include "host/report/style.h"

namespace xprof {
namespace {

// A device, a pipe or one of our own descriptors cannot be replaced by a new file.
bool MustBeWrittenInPlace(const fs::path& path) {
  const std::string& name = path.native();
  const bool is_descriptor =
      name.starts_with("/dev/std") || name.starts_with("/dev/fd/") || name.starts_with("/proc/self/fd/");
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return is_descriptor || (fs::exists(status) && !fs::is_regular_file(status));
}

}  // namespace

Output::Output(int fd)
    : name_(fd == STDOUT_FILENO ? "standard output" : "standard error"),
      fd_(fd),
      is_terminal_(isatty(fd) != 0) {}

Output::Output(const fs::path& path) : name_(path) {
  if (MustBeWrittenInPlace(path)) {
    special_file_.Reset(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!special_file_) throw CannotWrite(path, errno);
    fd_ = special_file_.get();
    is_terminal_ = isatty(fd_) != 0;
    return;
  }

  // A symbolic link stays, and the file that it leads to is replaced.
  std::error_code error;
  const fs::path real_path = fs::weakly_canonical(path, error);
  regular_file_.emplace(error ? path : real_path);
  fd_ = regular_file_->fd();
}

size_t Output::TerminalWidth() const {
  winsize size{};
  if (!is_terminal_ || ioctl(fd_, TIOCGWINSZ, &size) != 0) return kUnlimitedWidth;
  return size.ws_col;
}

void Output::Write(std::string_view text) {
  constexpr size_t kBufferBytes = 64 << 10;
  buffer_ += text;
  if (fd_ >= 0 && buffer_.size() >= kBufferBytes) Flush();
}

void Output::Flush() {
  if (has_reader_ && !WriteAll(fd_, buffer_)) {
    if (errno != EPIPE) throw CannotWrite(name_, errno);
    has_reader_ = false;
  }
  buffer_.clear();
}

void Output::Finish() {
  Flush();
  if (regular_file_) regular_file_->Commit();
}

}  // namespace xprof
