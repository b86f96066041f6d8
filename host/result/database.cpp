#include "host/result/database.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

namespace xprof {

Database::Database(const fs::path& path, UniqueFd new_file) : path_(path), new_file_(std::move(new_file)) {
  sqlite3* handle = nullptr;
  const int mode = new_file_ ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
  const int status = sqlite3_open_v2(fs::absolute(path).c_str(), &handle, mode, /*zVfs=*/nullptr);
  handle_.reset(handle);
  Check(status);
}

Database Database::Open(const fs::path& path) {
  Database database(path, UniqueFd());
  // Or the file could pass off an endless query as a table.
  sqlite3_db_config(database.handle_.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(database.handle_.get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  return database;
}

// SQLite can only open a file that has a name. Without a journal it needs the name no longer once the file is
// open, so the name is then removed.
Database Database::Create(const std::vector<fs::path>& directories) {
  UniqueFd file;
  const auto create = [&](const char* name) {
    file.Reset(open(name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    return static_cast<bool>(file);
  };
  sqlite3_initialize();  // Now, so that the name exists for as short a time as can be.
  for (const fs::path& directory : directories) {
    TemporaryPath name;
    if (directory.empty()) continue;
    if (!name.Create(UniqueHiddenPath(directory), create)) continue;
    Database database(name.path(), std::move(file));
    name.Remove();
    database.Execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    return database;
  }
  throw Error("cannot make a temporary file: " + ErrnoText(errno),
              "set TMPDIR to a place that you may write to");
}

void Database::Finish(const std::function<void(const std::string&)>& write) {
  constexpr size_t kBlockBytes = 1 << 20;
  Execute("COMMIT");
  std::string block(kBlockBytes, '\0');
  while (true) {
    const ssize_t size = ReadSome(new_file_.get(), block.data(), block.size());
    if (size < 0) throw CannotWrite(path_.parent_path(), errno);
    if (size == 0) return;
    write(block.substr(0, static_cast<size_t>(size)));
  }
}

void Database::Execute(const char* script) {
  Check(sqlite3_exec(handle_.get(), script, /*callback=*/nullptr, /*argument=*/nullptr, /*errmsg=*/nullptr));
}

Database::Statement Database::Prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v2(handle_.get(), sql, /*nByte=*/-1, &statement, /*pzTail=*/nullptr));
  return Statement(statement);
}

void Database::Insert(const Statement& statement, std::initializer_list<Value> values) {
  sqlite3_stmt* raw = statement.get();
  int parameter = 0;  // They count from one.
  for (const Value& value : values) {
    ++parameter;
    if (const auto* number = std::get_if<int64_t>(&value)) {
      Check(sqlite3_bind_int64(raw, parameter, *number));
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      Check(sqlite3_bind_text64(raw, parameter, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8));
    } else if (const auto* blob = std::get_if<Blob>(&value)) {
      Check(sqlite3_bind_blob64(raw, parameter, blob->bytes.data(), blob->bytes.size(), SQLITE_STATIC));
    } else {
      Check(sqlite3_bind_null(raw, parameter));
    }
  }
  Step(statement);
  sqlite3_reset(raw);
}

bool Database::Step(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  Check(status);
  return status == SQLITE_ROW;
}

std::string_view Database::BytesAt(const Statement& statement, int column) {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement.get(), column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement.get(), column))};
}

void Database::Check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const std::string cause = sqlite3_errmsg(handle_.get());
  if (new_file_) {
    throw Error("cannot write a temporary file in " + path_.parent_path().string() + ": " + cause,
                "free some space there, or set TMPDIR to another place");
  }
  throw Error(path_.string() + " is no whole xprof archive: " + cause,
              "give -r a result directory or a file made by -archive; a perf recording needs -import");
}

}  // namespace xprof
