// The database export, read back with SQL.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/export/sqlite.h"
#include "host/result/database.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;

class SqliteExport : public testing::Test, public MadeProfile {
 protected:
  // The first column of each row.
  std::vector<std::string> Select(const char* sql) const {
    const TemporaryDirectory directory({testing::TempDir()});
    const fs::path path = directory.path() / "export.db";
    Output out(path);
    WriteSqlite(profile, options, out);
    out.Finish();

    Database database = Database::Open(path);
    const Database::Statement query = database.Prepare(sql);
    std::vector<std::string> values;
    while (database.Step(query)) values.emplace_back(Database::BytesAt(query, 0));
    return values;
  }
};

TEST_F(SqliteExport, ASampleJoinsItsFunctionAndThatItsCaller) {
  Add("main solve:8", 42);
  EXPECT_THAT(
      Select("SELECT caller.name || ' ' || callee.name || ':' || leaf.line || ' ' || weight FROM samples "
             "JOIN stacks AS leaf ON leaf.id = stack JOIN functions AS callee ON callee.id = leaf.function "
             "JOIN stacks AS above ON above.id = leaf.parent "
             "JOIN functions AS caller ON caller.id = above.function"),
      ElementsAre("main solve:8 42"));
}

TEST_F(SqliteExport, WhatIsUnknownIsNull) {
  Add("main", 42);
  EXPECT_THAT(
      Select("SELECT typeof(rank) || typeof(parent) || typeof(line) || typeof(label_set) FROM samples "
             "JOIN threads ON threads.id = thread JOIN stacks ON stacks.id = stack"),
      ElementsAre("nullnullnullnull"));
}

}  // namespace
}  // namespace xprof
