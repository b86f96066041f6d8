// An SQLite file, for archives and the SQLite export. Every failure throws an Error.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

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

  // For reading. The file is not trusted.
  static Database Open(const fs::path& path);
  // An empty one, in a file without a name in the first of `directories` that will take it. So nothing is
  // left however the process ends.
  static Database Create(const std::vector<fs::path>& directories);
  // Commits a new database, and passes on its bytes in blocks.
  void Finish(const std::function<void(const std::string&)>& write);

  void Execute(const char* script);
  Statement Prepare(const char* sql);
  // Runs the statement once, with these values for its parameters.
  void Insert(const Statement& statement, std::initializer_list<Value> values);
  // False after the last row.
  bool Step(const Statement& statement);
  // A column of the current row. The bytes last until the next step.
  static std::string_view BytesAt(const Statement& statement, int column);

 private:
  Database(const fs::path& path, UniqueFd new_file);
  void Check(int status) const;

  fs::path path_;
  UniqueFd new_file_;  // Invalid for one that is only read.
  Handle<sqlite3, sqlite3_close> handle_;
};

}  // namespace xprof
