#include "host/base/console.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "host/base/escape.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

std::mutex console_mutex;
bool is_quiet = false;
bool shows_progress = false;

void Write(const std::string& text) {
  WriteAll(STDERR_FILENO, (std::exchange(shows_progress, false) ? "\r\x1b[K" : "") + text);
}

void WriteLine(std::string_view kind, std::string_view text) {
  const std::lock_guard lock(console_mutex);
  Write(fmt::format("xprof: {}{}\n", kind, Printable(text)));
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

Progress::Progress() : next_ns_(NowNs() + 300 * kMillisecond) {}

Progress::~Progress() {
  const std::lock_guard lock(console_mutex);
  Write("");
}

void Progress::Show(std::string_view step, uint64_t done, uint64_t total) {
  constexpr size_t kMaxStepBytes = 60;  // A line that wraps cannot be erased.
  const std::lock_guard lock(console_mutex);
  if (is_quiet || NowNs() < next_ns_ || isatty(STDERR_FILENO) == 0) return;
  next_ns_ = NowNs() + 100 * kMillisecond;
  const std::string amount = total > 0 ? fmt::format("{} %", 100 * done / total) : "...";
  Write(fmt::format("xprof: {} {}", Printable(step.substr(0, kMaxStepBytes)), amount));
  shows_progress = true;
}

}  // namespace xprof
