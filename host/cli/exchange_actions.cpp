// The actions that take a profile in or out as one file.
#include <unistd.h>

#include <fcntl.h>
#include "host/base/console.h"
#include "host/cli/command.h"
#include "host/import/perf_import.h"
#include "host/load/open_profile.h"
#include "host/result/archive.h"

namespace xprof {
namespace {

// A recording is read twice, so a pipe is copied first.
std::shared_ptr<FileSource> OpenRecording(const std::string& path) {
  if (auto file = FileSource::Open(path == "-" ? "/dev/stdin" : path)) return file;
  const UniqueFd in(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::error_code ignored;
  if (!in || (path != "-" && !fs::is_fifo(path, ignored))) {
    throw Error("cannot read " + path + ": " + (in ? "it is not a file" : ErrnoText(errno)),
                "give -import the file that 'perf record' wrote, or - for a pipe");
  }
  UniqueFd copy = AnonymousFile();
  uint64_t size = 0;
  for (std::string part; !(part = ReadToEnd(in.get(), 1 << 20)).empty(); size += part.size()) {
    if (!WriteAll(copy.get(), part)) throw CannotWrite("a copy of the recording", errno);
  }
  return std::make_shared<FileSource>(std::move(copy), size);
}

}  // namespace

int ImportAction(Command& command) {
  const std::string pattern = ResultPattern(command);
  ResultDir::CheckUnused(pattern, "perf");
  const std::shared_ptr<FileSource> file = OpenRecording(command.exchange_file);
  const PerfFile recording(*file);
  ImageStore store(command.paths);
  const ResultDir result = ResultDir::Create(pattern, "perf", {"import"});
  try {
    ImportRecording(recording, store, result.StreamPath(0));
  } catch (const std::exception&) {
    result.Discard();
    throw;
  }
  return Conclude(command, result, store);
}

int ArchiveAction(Command& command) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(command.exchange_file, ignored)))
    throw UsageError(command.exchange_file + " exists already", "remove it, or name another file");
  if (command.results.size() > 1) throw UsageError("an archive holds one result", "give -r once");
  const ResultDir result = OpenResult(command);
  const Profile profile = OpenProfile(result, ImageStore(command.paths), Detail::kSums);
  WriteArchive(result, profile.symbols, command.report_options.includes_source,
               fs::absolute(command.exchange_file));
  Say("Wrote " + command.exchange_file + ", which -r opens");
  return Judge(profile);
}

}  // namespace xprof
