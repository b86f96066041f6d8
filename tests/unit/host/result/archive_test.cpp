#include "host/result/archive.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/result/chunk_file.h"
#include "host/result/database.h"
#include "target/format/records.h"
#include "tests/unit/host/base/scratch_directory.h"
#include "tests/unit/host/base/thrown_error.h"

namespace xprof {
namespace {

using testing::HasSubstr;
using testing::Not;

class Archives : public testing::Test {
 protected:
  Archives() {
    AppendRecord(records_, SourceRecord{.text = "kernel text"});
    AppendRecord(records_, GeneratedFunctionRecord{.name = "jit name", .code = "jit code"});
    AppendRecord(records_, NoteRecord{.text = "a note"});
    scratch_.Write(result_.StreamPath(0), CompressChunk({}, ByteReader(records_)));
    symbols_["ab"] = {.files = {{.path = "a.c", .text = "file text"}}, .code = {{.bytes = "machine code"}}};
  }

  static std::string RecordsIn(const ResultDir& result) {
    std::string records;
    ReadChunks(*FileSource::Open(result.StreamPath(0)),
               [&](const ChunkHeader&, ByteReader payload) { records += payload.Rest(); });
    return records;
  }

  static ImageSymbols ImageIn(const ResultDir& result) {
    return ReadSymbols(result.SymbolsPath()).by_identity.at("ab");
  }

  const ScratchDirectory scratch_;
  const fs::path archive_ = scratch_ / "result.xprof";
  const ResultDir result_ = ResultDir::Create(scratch_ / "result", "hs", {.analysis = "hotspots"});
  std::string records_;
  SymbolsByIdentity symbols_;
};

TEST_F(Archives, OpenAsTheResultThatTheyHold) {
  WriteArchive(result_, symbols_, /*includes_source=*/true, archive_);
  const ResultDir opened = ResultDir::Open(archive_);
  EXPECT_TRUE(opened.is_archive());
  EXPECT_EQ(opened.manifest().analysis, "hotspots");
  EXPECT_EQ(RecordsIn(opened), records_);
  EXPECT_EQ(ImageIn(opened).files.at(0).text, "file text");
}

TEST_F(Archives, WithoutSourceKeepNamesAndNoTextOrCode) {
  WriteArchive(result_, symbols_, /*includes_source=*/false, archive_);
  const ResultDir opened = ResultDir::Open(archive_);
  EXPECT_THAT(RecordsIn(opened), AllOf(HasSubstr("jit name"), HasSubstr("a note")));
  EXPECT_THAT(RecordsIn(opened), Not(AnyOf(HasSubstr("jit code"), HasSubstr("kernel text"))));
  const ImageSymbols image = ImageIn(opened);
  EXPECT_EQ(image.files.at(0).path, "a.c");
  EXPECT_EQ(image.files.at(0).text, "");
  EXPECT_TRUE(image.code.empty());
}

TEST_F(Archives, UnpackOnlyTheFilesOfAResultAndOnlyIntoTheirDirectory) {
  Database database = Database::Create({scratch_.path()});
  database.Execute(
      "CREATE TABLE sqlar(name, data);"
      "INSERT INTO sqlar VALUES ('../outside.json', 'x'), ('script.sh', 'x'), ('result.json', 'x')");
  std::string bytes;
  database.Finish([&](const std::string& block) { bytes += block; });
  fs::create_directory(scratch_ / "unpacked");

  UnpackArchive(scratch_.Write("made.xprof", bytes), scratch_ / "unpacked");
  EXPECT_TRUE(fs::exists(scratch_ / "unpacked/result.json"));
  EXPECT_FALSE(fs::exists(scratch_ / "unpacked/script.sh"));
  EXPECT_FALSE(fs::exists(scratch_ / "outside.json"));
}

TEST_F(Archives, AnotherKindOfFileIsNamedAsSuch) {
  const fs::path recording = scratch_.Write("perf.data", "PERFILE2" + std::string(1000, 'x'));
  EXPECT_THAT(ErrorThrownBy([&] { ResultDir::Open(recording); }).what(), HasSubstr("no whole xprof archive"));
}

}  // namespace
}  // namespace xprof
