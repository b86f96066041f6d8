// xprof's own messages: on stderr, prefixed, and safe for a terminal. Usable from any thread.
#pragma once

#include <cstdint>
#include <string_view>

#include "host/base/error.h"

namespace xprof {

// Silences Say and Progress, but not warnings or errors.
void SetQuiet(bool quiet);

void Say(std::string_view text);
void Warn(std::string_view text);
void ShowError(const Error& error);

// A status line that appears only on a terminal, and only once a step has proved slow. The next
// message, or the destructor, erases it.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // `total` is zero when it is not known.
  void Show(std::string_view step, uint64_t done, uint64_t total);
  // For a step that is known to be slow, and has no measure.
  void ShowNow(std::string_view step);

 private:
  uint64_t next_update_ns_;
};

}  // namespace xprof
