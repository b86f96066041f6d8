#include "target/jit/jit_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <system_error>

#include "target/base/byte_source.h"
#include "target/jit/jit_dump.h"
#include "target/jit/perf_map.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// This is how exactly the time of an entry in a perf map is known.
constexpr uint64_t kReadingIntervalNs = 250 * kMillisecond;

// Inside a pid namespace, the process names its map after the last of its ids.
std::string PathOfPerfMap(pid_t pid) {
  const std::string ids = FieldOf(ReadSmallFile(ProcPath(pid, "status")), "NSpid");
  const std::string own_id = ids.empty() ? std::to_string(pid) : ids.substr(ids.rfind('\t') + 1);
  return "/tmp/perf-" + own_id + ".map";
}

}  // namespace

JitFiles::JitFiles(JitSink& sink)
    : sink_(sink), start_unix_ns_(NowNs(CLOCK_REALTIME)), next_reading_ns_(NowNs() + kReadingIntervalNs) {
  times_.run_start_ns = NowNs();
  times_.previous_read_ns = times_.run_start_ns;
}

uint64_t JitFiles::Tick(uint64_t now_ns) {
  if (now_ns < next_reading_ns_) return next_reading_ns_;
  next_reading_ns_ = now_ns + kReadingIntervalNs;

  if (reading_.valid()) {
    const bool is_done = reading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (!is_done) return next_reading_ns_;
    reading_.get();
  }
  StartReading();
  return next_reading_ns_;
}

void JitFiles::Finish() {
  if (reading_.valid()) reading_.get();
  ReadAdditions(sink_.TakeJitHints());
}

void JitFiles::StartReading() {
  const std::vector<JitHint> hints = sink_.TakeJitHints();
  if (hints.empty() && followed_.empty()) {
    times_.previous_read_ns = NowNs();
    return;
  }
  try {
    reading_ = std::async(std::launch::async, [this, hints] { ReadAdditions(hints); });
  } catch (const std::system_error&) {  // This user may start no more threads.
    ReadAdditions(hints);
  }
}

void JitFiles::ReadAdditions(const std::vector<JitHint>& hints) {
  constexpr size_t kMaxBytesPerReading = size_t{256} << 20;
  const auto record = [this](const GeneratedFunctionRecord& function) {
    sink_.AddGeneratedFunction(function);
  };

  for (const JitHint& hint : hints) Follow(hint);
  const uint64_t start_ns = NowNs();
  auto entry = followed_.begin();
  while (entry != followed_.end()) {
    // This is asked first, so that the last read comes after the last write.
    const auto pid = static_cast<pid_t>(entry->first.first);
    const bool is_alive = kill(pid, 0) == 0;

    FollowedFile& followed = entry->second;
    if (!followed.file) followed.file = OpenFirstTrusted(followed.paths);
    if (followed.file) {
      const std::string added = ReadToEnd(followed.file.get(), kMaxBytesPerReading);
      times_.now_ns = NowNs();
      followed.parser->Parse(added, times_, record);
    }
    entry = is_alive ? std::next(entry) : followed_.erase(entry);
  }
  times_.previous_read_ns = start_ns;
}

void JitFiles::Follow(const JitHint& hint) {
  const Format format = hint.dump_path.empty() ? Format::kPerfMap : Format::kJitDump;
  FollowedFile& followed = followed_[{hint.pid, format}];
  if (followed.parser) return;

  const auto pid = static_cast<pid_t>(hint.pid);
  std::string path;
  if (format == Format::kPerfMap) {
    path = PathOfPerfMap(pid);
    followed.parser = std::make_unique<PerfMapParser>(hint.pid);
  } else {
    path = hint.dump_path;
    followed.parser = std::make_unique<JitDumpParser>(hint.pid);
  }
  // The process may have a root of its own, or be gone already.
  followed.paths = {ProcPath(pid, "root") + path, path};
}

// Anyone can write to /tmp, and an earlier process of this number may have left its file.
UniqueFd JitFiles::OpenFirstTrusted(const std::vector<std::string>& paths) const {
  constexpr uid_t kRootUser = 0;
  constexpr uint64_t kSlackSeconds = 1;  // Files get their times from a coarser clock.

  for (const std::string& path : paths) {
    const auto file = FileSource::Open(path);
    struct stat status {};
    if (!file || fstat(file->fd(), &status) != 0) continue;
    const bool is_ours = status.st_uid == geteuid() || geteuid() == kRootUser;
    const bool is_stale = static_cast<uint64_t>(status.st_mtime) + kSlackSeconds < start_unix_ns_ / kSecond;
    if (is_ours && !is_stale) return UniqueFd(fcntl(file->fd(), F_DUPFD_CLOEXEC, 0));
  }
  return {};
}

}  // namespace xprof
