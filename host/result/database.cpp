#include "host/result/database.h"

namespace xprof {

Database::Database(const fs::path& path, bool is_new) : path_(path), is_new_(is_new) {
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(fs::absolute(path).c_str(), &handle,
                      is_new ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY, nullptr);
  handle_.reset(handle);
  Check(status);
  if (is_new) {
    Execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    return;
  }
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
}

void Database::Execute(const char* script) {
  Check(sqlite3_exec(handle_.get(), script, nullptr, nullptr, nullptr));
}

Database::Statement Database::Prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
  return Statement(statement);
}

void Database::Insert(const Statement& statement, std::initializer_list<Value> values) {
  sqlite3_stmt* raw = statement.get();
  int column = 0;
  for (const Value& value : values) {
    ++column;
    if (const auto* number = std::get_if<int64_t>(&value)) {
      Check(sqlite3_bind_int64(raw, column, *number));
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
      Check(sqlite3_bind_text64(raw, column, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8));
    } else if (const auto* blob = std::get_if<Blob>(&value)) {
      Check(sqlite3_bind_blob64(raw, column, blob->bytes.data(), blob->bytes.size(), SQLITE_STATIC));
    } else {
      Check(sqlite3_bind_null(raw, column));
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
  if (is_new_)
    throw Error("cannot write " + path_.string() + ": " + cause,
                "free some space there, or set TMPDIR to another place");
  throw Error(path_.string() + " is no whole xprof archive: " + cause,
              "give -r a result directory or a file made by -archive; a perf recording needs -import");
}

}  // namespace xprof
