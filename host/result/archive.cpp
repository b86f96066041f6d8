#include "host/result/archive.h"

#include <sys/stat.h>

#include "host/result/chunk_file.h"
#include "host/result/database.h"
#include "target/format/records.h"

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

std::shared_ptr<const ByteSource> OpenMember(const fs::path& member) {
  std::shared_ptr<const ByteSource> source = FileSource::Open(member);
  if (!source)
    throw Error("cannot read " + member.string() + ": " + ErrnoText(errno), "check the file's permissions");
  return source;
}

}  // namespace

void WriteArchive(const ResultDir& result, SymbolsByIdentity symbols, bool includes_source,
                  const fs::path& path) {
  AtomicFile file(path);
  Database archive = Database::Create({Environment("TMPDIR"), "/tmp", fs::absolute(path).parent_path()});
  archive.Execute("CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode INT, mtime INT, sz INT, data BLOB)");
  const Database::Statement insert = archive.Prepare("INSERT INTO sqlar VALUES (?, ?, ?, ?, ?)");
  const auto add = [&](const fs::path& member, const std::string& bytes) {
    const std::string name = member.filename();
    archive.Insert(insert, {name, S_IFREG | 0644, time(nullptr), std::ssize(bytes), Database::Blob{bytes}});
  };
  const auto manifest = OpenMember(result.ManifestPath());
  add(result.ManifestPath(), manifest->Read(0, manifest->size()));
  if (!includes_source) DropSource(symbols);
  add(result.SymbolsPath(), EncodeSymbols(symbols));
  for (const fs::path& stream_path : result.StreamPaths()) {
    const auto stream = OpenMember(stream_path);
    add(stream_path, includes_source ? stream->Read(0, stream->size()) : WithoutSource(*stream));
  }
  archive.Finish([&](const std::string& block) { file.Write(block); });
  file.Commit();
}

void UnpackArchive(const fs::path& archive, const fs::path& directory) {
  Database database = Database::Open(archive);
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
