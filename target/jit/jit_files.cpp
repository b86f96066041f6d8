#include "target/jit/jit_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>

#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr uint32_t kDumpMagic = 0x4a695444;
constexpr size_t kMaxBytesPerPoll = size_t{256} << 20;
constexpr uint64_t kMaxCodeBytes = 64 << 10;
enum DumpRecord : uint32_t { kLoad = 0, kMove = 1, kLines = 2 };

}  // namespace

void JitFiles::Poll() {
  for (const JitHint& hint : recorder_.TakeJitHints()) Follow(hint);
  const uint64_t now_ns = NowNs();
  for (auto entry = followed_.begin(); entry != followed_.end();) {
    const uint32_t pid = entry->first.first;
    const bool is_alive = kill(static_cast<pid_t>(pid), 0) == 0;
    Followed& followed = entry->second;
    if (!followed.file) Open(followed);
    if (followed.file) followed.unparsed += ReadToEnd(followed.file.get(), kMaxBytesPerPoll);
    followed.is_dump ? ParseDump(pid, followed) : ParseMap(pid, followed);
    entry = is_alive ? std::next(entry) : followed_.erase(entry);
  }
  last_poll_ns_ = now_ns;
}

// The process may have a root and a process id of its own.
void JitFiles::Follow(const JitHint& hint) {
  const auto pid = static_cast<pid_t>(hint.pid);
  Followed& followed = followed_[{hint.pid, !hint.dump_path.empty()}];
  if (!followed.paths.empty()) return;
  followed.is_dump = !hint.dump_path.empty();
  const std::string ids = FieldOf(ReadSmallFile(ProcPath(pid, "status")), "NSpid");
  const std::string own_id = ids.empty() ? std::to_string(pid) : ids.substr(ids.rfind('\t') + 1);
  const std::string path = followed.is_dump ? hint.dump_path : "/tmp/perf-" + own_id + ".map";
  followed.paths = {ProcPath(pid, "root") + path, path};
}

// Anyone can write to /tmp, and an earlier process of this number may have left its file.
void JitFiles::Open(Followed& followed) const {
  for (const std::string& path : followed.paths) {
    const auto file = FileSource::Open(path);
    struct stat status {};
    if (!file || fstat(file->fd(), &status) != 0 || (status.st_uid != geteuid() && geteuid() != 0)) continue;
    if (static_cast<uint64_t>(status.st_mtime) + 1 < start_unix_ns_ / kSecond) continue;
    return followed.file.Reset(fcntl(file->fd(), F_DUPFD_CLOEXEC, 0));
  }
}

void JitFiles::ParseMap(uint32_t pid, Followed& map) {
  const size_t whole = map.unparsed.rfind('\n') + 1;
  for (const std::string& line : Split(map.unparsed.substr(0, whole), '\n')) {
    char* next = nullptr;
    const uint64_t address = std::strtoull(line.c_str(), &next, 16);
    const uint64_t size = std::strtoull(next, &next, 16);
    if (size != 0)
      recorder_.Add(GeneratedFunctionRecord{pid, last_poll_ns_, false, address, size, Trim(next)});
  }
  map.unparsed.erase(0, whole);
}

void JitFiles::ParseDump(uint32_t pid, Followed& dump) {
  ByteReader in(dump.unparsed);
  for (ByteReader next = in;; in = next) {
    ByteReader prefix = next;
    const auto type = prefix.Fixed<uint32_t>();
    if (!dump.has_header) prefix.Skip(4);
    const auto size = prefix.Fixed<uint32_t>();
    ByteReader record = next.Take(size);
    if (!next.ok() || size < 16 || (!dump.has_header && type != kDumpMagic)) break;
    record.Skip(dump.has_header ? 8 : 24);
    const auto time_ns = record.Fixed<uint64_t>();
    if (std::exchange(dump.has_header, true)) {
      // Some runtimes stamp with another clock than ours.
      const bool is_exact =
          dump.has_clock && time_ns <= NowNs() && NowNs() - time_ns <= NowNs(CLOCK_REALTIME) - start_unix_ns_;
      ParseDumpRecord(type, {pid, is_exact ? time_ns : last_poll_ns_, is_exact}, record, dump);
    } else {
      dump.has_clock = (record.Fixed<uint64_t>() & 1) == 0;
    }
  }
  dump.unparsed.erase(0, dump.unparsed.size() - in.remaining());
}

void JitFiles::ParseDumpRecord(uint32_t type, GeneratedFunctionRecord function, ByteReader in,
                               Followed& dump) {
  if (type == kLines) {
    const auto start = in.Fixed<uint64_t>();
    GeneratedFunctionRecord& table = dump.line_tables[start] = {};
    bool is_own_file = true;
    for (auto count = in.Fixed<uint64_t>(); count > 0 && in.ok(); --count) {
      const uint64_t offset = in.Fixed<uint64_t>() - start;
      const auto line = in.Fixed<uint32_t>();
      in.Skip(4);
      const std::string file = in.CString();
      if (table.source_file.empty()) table.source_file = file;
      if (file != "\xff") is_own_file = file == table.source_file;  // That name repeats the one before.
      table.lines.push_back({offset, is_own_file ? line : 0});
    }
    return;
  }
  if (type != kLoad && type != kMove) return;
  in.Skip(16);  // Process, thread, and the address once more.
  if (type == kMove) function.name = dump.names[in.Fixed<uint64_t>()];
  function.address = in.Fixed<uint64_t>();
  function.size = in.Fixed<uint64_t>();
  in.Skip(8);
  if (type == kLoad) function.name = in.CString();
  if (type == kLoad && function.size <= kMaxCodeBytes) function.code = in.Take(function.size).Rest();
  const auto table = dump.line_tables.find(function.address);
  if (table != dump.line_tables.end()) {
    function.source_file = table->second.source_file;
    function.lines = table->second.lines;
    dump.line_tables.erase(table);
  }
  dump.names[function.address] = function.name;
  if (in.ok() && !function.name.empty()) recorder_.Add(function);
}

}  // namespace xprof
