// Files that appear whole, and pipes whose reader has left.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fcntl.h>
#include <unistd.h>
#include <csignal>

#include "host/report/output.h"
#include "host/report/writers.h"
#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

TEST(ReportOutput, AFileIsReplacedOnlyByAFinishedReport) {
  const TemporaryDirectory directory({testing::TempDir()});
  const fs::path path = directory.path() / "report";
  Output finished(path);
  finished.Write("whole");
  finished.Finish();
  {
    Output abandoned(path);
    abandoned.Write("half");
    abandoned.Flush();
  }
  EXPECT_EQ(ReadSmallFile(path), "whole");
}

TEST(ReportOutput, AFullDeviceIsAnError) {
  Output out(fs::path("/dev/full"));
  out.Write("text");
  EXPECT_THAT(ErrorThrownBy([&] { out.Finish(); }).what(), testing::HasSubstr("/dev/full"));
}

TEST(ReportOutput, ATableEndsEarlyAndWithoutAnErrorWhenItsReaderHasLeft) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_CLOEXEC), 0);
  close(ends[0]);
  const UniqueFd write_end(ends[1]);
  const sighandler_t old_handler = signal(SIGPIPE, SIG_IGN);

  constexpr size_t kRowCount = 10000;
  size_t sent_count = 0;
  Table table{.columns = {"A"}};
  table.rows = [&](const RowSink& sink) {
    const Row row{.cells = {Cell::Text(std::string(1000, 'x'))}};
    while (sent_count < kRowCount && sink(row)) ++sent_count;
  };
  Output out(write_end.get());
  EXPECT_NO_THROW(WriteTable(table, {.format = Format::kCsv}, out));
  EXPECT_NO_THROW(out.Finish());
  signal(SIGPIPE, old_handler);

  EXPECT_FALSE(out.HasReader());
  EXPECT_LT(sent_count, kRowCount / 10);
}

}  // namespace
}  // namespace xprof
