// Where a report goes: a standard stream, a file, or memory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/base/files.h"
#include "target/base/posix.h"

namespace xprof {

// Buffers what is written, until Finish(). A failed write is an Error. A closed pipe, as under `| head`, is
// no failure: the rest is dropped, and a long report should stop early once HasReader() is false.
class Output {
 public:
  // Gathers the text in memory, and needs no Finish().
  Output() = default;
  // For standard output or standard error.
  explicit Output(int fd);
  // A regular file is replaced only by a whole report.
  explicit Output(const fs::path& path);

  bool IsTerminal() const { return is_terminal_; }
  // kUnlimitedWidth for anything but a terminal.
  size_t TerminalWidth() const;
  bool HasReader() const { return has_reader_; }

  void Write(std::string_view text);
  // Writes what is in the buffer, so that a reader sees it now.
  void Flush();
  // Flushes, and puts a file in place.
  void Finish();

  const std::string& gathered() const { return buffer_; }

 private:
  std::string name_;  // For messages.
  std::optional<AtomicFile> regular_file_;
  UniqueFd special_file_;
  int fd_ = -1;  // Of either of those, or a standard stream.
  bool is_terminal_ = false;
  bool has_reader_ = true;
  std::string buffer_;
};

}  // namespace xprof
