// Where a report goes. A failed write is an Error, except that a closed pipe is ReaderGone.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "host/base/files.h"

namespace xprof {

struct ReaderGone : std::exception {};

class Output {
 public:
  // Gathers the text.
  Output() = default;
  explicit Output(int fd);
  // A regular file is replaced only by a whole report.
  explicit Output(const fs::path& path);

  bool IsTerminal() const { return is_terminal_; }
  // Zero for anything but a terminal.
  size_t TerminalWidth() const;
  void Write(std::string_view text);
  void Finish();
  const std::string& gathered() const { return buffer_; }

 private:
  void Flush();

  std::string name_;
  std::optional<AtomicFile> file_;
  UniqueFd device_;
  int fd_ = -1;
  bool is_terminal_ = false;
  std::string buffer_;
};

}  // namespace xprof
