#include "host/collect/stream_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "host/base/console.h"
#include "target/format/records.h"

namespace xprof {

StreamFile::StreamFile(fs::path path)
    : path_(std::move(path)), fd_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!fd_) throw CannotWrite(path_, errno);
}

void StreamFile::Append(const ChunkHeader& header, ByteReader payload) {
  last_header_ = header;
  if (!fd_) return;
  const std::string chunk = CompressChunk(header, payload);
  if (WriteAll(fd_.get(), chunk)) {
    size_ += static_cast<off_t>(chunk.size());
    return;
  }

  const Error error = CannotWrite(path_, errno);
  // This takes back the part that was written. If it fails too, readers skip that part as damage.
  [[maybe_unused]] const int status = ftruncate(fd_.get(), size_);
  fd_.Reset();
  ShowError(
      {std::string(error.what()) + "; the app goes on, but no more samples are stored", error.remedy()});
}

void StreamFile::AppendWarning(const std::string& text) {
  ChunkHeader header = last_header_.value_or(ChunkHeader());
  if (last_header_) ++header.sequence;
  const std::string payload = EncodeRecord(NoteRecord{Severity::kWarning, text});
  Append(header, ByteReader(payload));
}

}  // namespace xprof
