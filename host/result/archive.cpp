#include "host/result/archive.h"

#include <sys/stat.h>

#include <cerrno>
#include <ctime>
#include <memory>
#include <string>

#include "host/result/chunk_file.h"
#include "host/result/database.h"
#include "target/format/records.h"

namespace xprof {
namespace {

void DropSource(SymbolsByIdentity& symbols) {
  for (auto& [identity, image] : symbols) {
    image.code.clear();
    for (SourceFile& file : image.files) file.text.clear();
  }
}

// Programs that were compiled during the run have their text and code in the stream.
std::string RecordsWithoutSource(ByteReader records) {
  std::string kept;
  const char* start = records.position();
  RecordView record;
  while (NextRecord(records, record)) {
    if (GeneratedFunctionRecord function; record.As(function)) {
      function.code.clear();
      AppendRecord(kept, function);
    } else if (record.type != SourceRecord::kType) {
      kept.append(start, records.position());
    }
    start = records.position();
  }
  return kept;
}

std::string StreamWithoutSource(const ByteSource& stream) {
  std::string rewritten;
  ReadChunks(stream, [&](const ChunkHeader& header, ByteReader records) {
    const std::string kept = RecordsWithoutSource(records);
    rewritten += CompressChunk(header, ByteReader(kept));
  });
  return rewritten;
}

std::shared_ptr<const ByteSource> OpenMember(const fs::path& member) {
  std::shared_ptr<const ByteSource> source = FileSource::Open(member);
  if (source) return source;
  throw Error("cannot read " + member.string() + ": " + ErrnoText(errno), "check the file's permissions");
}

bool IsNameOfMember(const fs::path& name) {
  return !name.has_parent_path() && (name.extension() == ".xps" || name.extension() == ".json");
}

}  // namespace

void WriteArchive(const ResultDir& result, SymbolsByIdentity symbols, bool includes_source,
                  const fs::path& path) {
  AtomicFile file(path);
  Database archive = Database::Create({Environment("TMPDIR"), "/tmp", fs::absolute(path).parent_path()});
  archive.Execute("CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode INT, mtime INT, sz INT, data BLOB)");
  const Database::Statement insert = archive.Prepare("INSERT INTO sqlar VALUES (?, ?, ?, ?, ?)");
  const auto add = [&](const fs::path& member, const std::string& bytes) {
    constexpr int64_t kMode = S_IFREG | 0644;
    const std::string name = member.filename();
    archive.Insert(insert, {name, kMode, time(nullptr), std::ssize(bytes), Database::Blob{bytes}});
  };

  const auto manifest = OpenMember(result.ManifestPath());
  add(result.ManifestPath(), manifest->Read(0, manifest->size()));
  if (!includes_source) DropSource(symbols);
  add(result.SymbolsPath(), EncodeSymbols(symbols));
  for (const fs::path& stream_path : result.StreamPaths()) {
    const auto stream = OpenMember(stream_path);
    add(stream_path, includes_source ? stream->Read(0, stream->size()) : StreamWithoutSource(*stream));
  }

  archive.Finish([&](const std::string& block) { file.Write(block); });
  file.Commit();
}

void UnpackArchive(const fs::path& archive, const fs::path& directory) {
  Database database = Database::Open(archive);
  // Nothing in it is compressed, so an honest archive holds no more than its own size.
  uint64_t room_bytes = fs::file_size(archive);
  const Database::Statement rows = database.Prepare("SELECT name, data FROM sqlar");
  while (database.Step(rows)) {
    const fs::path name = Database::BytesAt(rows, /*column=*/0);
    const std::string bytes(Database::BytesAt(rows, /*column=*/1));
    if (!IsNameOfMember(name) || bytes.size() > room_bytes) continue;
    room_bytes -= bytes.size();
    AtomicFile file(directory / name);
    file.Write(bytes);
    file.Commit();
  }
}

}  // namespace xprof
