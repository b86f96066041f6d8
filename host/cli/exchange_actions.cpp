// The actions that take a profile in or out as one file.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/results.h"
#include "host/import/perf_import.h"
#include "host/load/open_profile.h"
#include "host/result/archive.h"

namespace xprof {
namespace {

std::shared_ptr<FileSource> CopyOfPipe(const UniqueFd& pipe) {
  constexpr size_t kBlockBytes = 1 << 20;
  UniqueFd copy = AnonymousFile();
  uint64_t size_bytes = 0;
  while (true) {
    const std::string block = ReadToEnd(pipe.get(), kBlockBytes);
    if (block.empty()) break;
    if (!WriteAll(copy.get(), block)) throw CannotWrite("a copy of the recording", errno);
    size_bytes += block.size();
  }
  return std::make_shared<FileSource>(std::move(copy), size_bytes);
}

// A recording is read twice, so one that comes through a pipe is copied first.
std::shared_ptr<FileSource> OpenRecording(const std::string& path) {
  const bool is_stdin = path == "-";
  std::shared_ptr<FileSource> regular_file = FileSource::Open(is_stdin ? "/dev/stdin" : path);
  if (regular_file != nullptr) return regular_file;

  const auto cannot_read = [&](const std::string& cause) {
    return Error("cannot read " + path + ": " + cause,
                 "give -import the file that 'perf record' wrote, or - for a pipe");
  };
  const UniqueFd pipe(is_stdin ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!pipe) throw cannot_read(ErrnoText(errno));
  std::error_code ignored;
  if (!is_stdin && !fs::is_fifo(path, ignored)) throw cannot_read("it is not a file");
  return CopyOfPipe(pipe);
}

}  // namespace

int ImportAction(const Command& command) {
  constexpr const char* kAnalysisCode = "perf";  // For {at} in the result's name.
  const std::string pattern = NewResultPattern(command);
  ResultDir::CheckUnused(pattern, kAnalysisCode);
  const std::shared_ptr<FileSource> file = OpenRecording(command.exchange_file);
  const PerfFile recording(*file);

  ImageStore store(command.paths);
  const ResultDir result = ResultDir::Create(pattern, kAnalysisCode, {.analysis = "import"});
  try {
    ImportRecording(recording, store, result.StreamPath(0));
  } catch (const std::exception&) {
    result.Discard();
    throw;
  }
  return FinalizeAndSummarize(command, result, store);
}

ExitStatus ArchiveAction(const Command& command) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(command.exchange_file, ignored))) {
    throw UsageError(command.exchange_file + " exists already", "remove it, or name another file");
  }
  if (command.results.size() > 1) throw UsageError("an archive holds one result", "give -r once");

  const ResultDir result = OpenResult(command);
  const Profile profile = OpenProfile(result, ImageStore(command.paths), Detail::kSums);
  WriteArchive(result, profile.symbols, command.report_options.includes_source,
               fs::absolute(command.exchange_file));
  Say("Wrote " + command.exchange_file + ", which -r opens");
  PrintWarnings(profile);
  return ExitStatusFor(profile);
}

}  // namespace xprof
