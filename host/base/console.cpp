#include "host/base/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <mutex>
#include <string>

#include "host/base/escape.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr uint64_t kProgressDelayNs = 300 * kMillisecond;  // A quicker step is over before anyone wonders.
constexpr uint64_t kProgressIntervalNs = 100 * kMillisecond;

bool is_quiet = false;  // Set while the command line is parsed, before there are other threads.

std::mutex console_mutex;  // Guards stderr, the flag below, and the times of every Progress.
bool shows_progress = false;

// The caller holds console_mutex.
void ReplaceProgressLine(const std::string& text) {
  constexpr const char* kEraseLine = "\r\x1b[K";
  WriteAll(STDERR_FILENO, shows_progress ? kEraseLine + text : text);
  shows_progress = false;
}

void WriteLine(std::string_view kind, std::string_view text) {
  const std::lock_guard lock(console_mutex);
  ReplaceProgressLine(fmt::format("xprof: {}{}\n", kind, Printable(text)));
}

}  // namespace

void SetQuiet(bool quiet) { is_quiet = quiet; }

void Say(std::string_view text) {
  if (!is_quiet) WriteLine("", text);
}

void Warn(std::string_view text) { WriteLine("Warning: ", text); }

void ShowError(const Error& error) {
  WriteLine("Error: ", error.what());
  if (!error.remedy().empty()) WriteLine("Remedy: ", error.remedy());
}

Progress::Progress() : next_update_ns_(NowNs() + kProgressDelayNs) {}

Progress::~Progress() {
  const std::lock_guard lock(console_mutex);
  ReplaceProgressLine("");
}

void Progress::Show(std::string_view step, uint64_t done, uint64_t total) {
  constexpr size_t kMaxStepBytes = 60;  // A line that wraps cannot be erased.
  const std::lock_guard lock(console_mutex);
  if (is_quiet || NowNs() < next_update_ns_ || isatty(STDERR_FILENO) == 0) return;
  next_update_ns_ = NowNs() + kProgressIntervalNs;

  const std::string amount = total > 0 ? fmt::format("{} %", 100 * done / total) : "...";
  ReplaceProgressLine(fmt::format("xprof: {} {}", Printable(step.substr(0, kMaxStepBytes)), amount));
  shows_progress = true;
}

void Progress::ShowNow(std::string_view step) {
  {
    const std::lock_guard lock(console_mutex);
    next_update_ns_ = 0;
  }
  Show(step, /*done=*/0, /*total=*/0);
}

}  // namespace xprof
