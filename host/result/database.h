// An SQLite file. Every failure is an Error.
#pragma once

#include <sqlite3.h>

#include <initializer_list>
#include <string>
#include <variant>

#include "host/base/files.h"
#include "host/base/handle.h"

namespace xprof {

class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::nullptr_t, int64_t, std::string_view, Blob>;
  using Statement = Handle<sqlite3_stmt, sqlite3_finalize>;

  // A file that is only read is not trusted.
  Database(const fs::path& path, bool is_new);

  void Execute(const char* script);
  Statement Prepare(const char* sql);
  void Insert(const Statement& statement, std::initializer_list<Value> values);
  // False after the last row.
  bool Step(const Statement& statement);
  static std::string_view BytesAt(const Statement& statement, int column);

 private:
  void Check(int status) const;

  const fs::path path_;
  const bool is_new_;
  Handle<sqlite3, sqlite3_close> handle_;
};

}  // namespace xprof
