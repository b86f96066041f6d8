#include "host/result/archive.h"

#include <sys/stat.h>

#include "host/result/chunk_file.h"
#include "host/result/database.h"
#include "target/protocol/records.h"

namespace xprof {
namespace {

void DropSource(SymbolsByIdentity& symbols) {
  for (auto& entry : symbols) {
    entry.second.code.clear();
    for (SourceFile& file : entry.second.files) file.text.clear();
  }
}

// Programs that were compiled during the run have their text and code in the stream.
std::string WithoutSource(const ByteSource& stream) {
  std::string rewritten;
  ReadChunks(stream, [&](const ChunkHeader& header, ByteReader payload) {
    std::string kept;
    const char* start = payload.position();
    for (RecordView view; NextRecord(payload, view); start = payload.position()) {
      if (GeneratedFunctionRecord function; view.As(function)) {
        function.code.clear();
        AppendRecord(kept, function);
      } else if (view.type != SourceRecord::kType) {
        kept.append(start, payload.position());
      }
    }
    rewritten += CompressChunk(header, ByteReader(kept));
  });
  return rewritten;
}

}  // namespace

void WriteArchive(const ResultDir& result, SymbolsByIdentity symbols, bool includes_source,
                  const fs::path& path) {
  AtomicFile file(path);
  const TemporaryDirectory scratch({Environment("TMPDIR"), "/tmp", path.parent_path()});
  if (!includes_source) DropSource(symbols);
  WriteSymbols(scratch.path() / result.SymbolsPath().filename(), symbols);
  std::vector<fs::path> members = {result.ManifestPath(), scratch.path() / result.SymbolsPath().filename()};
  for (const fs::path& stream : result.StreamPaths()) members.push_back(stream);

  Database archive(file.temporary_path(), true);
  archive.Execute("CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode INT, mtime INT, sz INT, data BLOB)");
  const Database::Statement insert = archive.Prepare("INSERT INTO sqlar VALUES (?, ?, ?, ?, ?)");
  for (const fs::path& member : members) {
    const auto source = FileSource::Open(member);
    if (!source)
      throw Error("cannot read " + member.string() + ": " + ErrnoText(errno), "check the file's permissions");
    const std::string name = member.filename();
    const std::string bytes = !includes_source && name.starts_with("stream-")
                                  ? WithoutSource(*source)
                                  : source->Read(0, source->size());
    archive.Insert(insert, {name, S_IFREG | 0644, time(nullptr), std::ssize(bytes), Database::Blob{bytes}});
  }
  archive.Execute("COMMIT");
  file.Commit();
}

void UnpackArchive(const fs::path& archive, const fs::path& directory) {
  Database database(archive, false);
  uint64_t room = fs::file_size(archive);  // Nothing in it is compressed.
  for (const Database::Statement rows = database.Prepare("SELECT name, data FROM sqlar");
       database.Step(rows);) {
    const fs::path name = Database::BytesAt(rows, 0);
    const std::string bytes(Database::BytesAt(rows, 1));
    if (name.has_parent_path() || (name.extension() != ".xps" && name.extension() != ".json") ||
        bytes.size() > room)
      continue;
    room -= bytes.size();
    AtomicFile file(directory / name);
    file.Write(bytes);
    file.Commit();
  }
}

}  // namespace xprof
