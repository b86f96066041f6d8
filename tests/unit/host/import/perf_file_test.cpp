#include "host/import/perf_file.h"

#include <gmock/gmock.h>
#include <zstd.h>

#include "host/base/error.h"
#include "tests/unit/host/import/made_recording.h"

namespace xprof::made_recording {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The bodies of its samples, and then "damaged" if it cannot be read to its end.
std::vector<std::string> SampleBodiesIn(const std::string& bytes) {
  const MemorySource source(bytes);
  std::vector<std::string> bodies;
  const bool is_whole = PerfFile(source).ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf::kRecordSample) bodies.push_back(body.Rest());
  });
  if (!is_whole) bodies.emplace_back("damaged");
  return bodies;
}

std::string RefusalOf(const std::string& bytes) {
  try {
    SampleBodiesIn(bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

std::string ZstdFrameOf(const std::string& bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 1));
  return frame;
}

TEST(PerfFile, TheFeaturesDescribeTheMachineTheEventsAndTheBinaries) {
  const std::string id_and_path = "pid_" + std::string(20, '\xab') + std::string("\2\0\0\0", 4);
  const MemorySource bytes(File(
      {.config = 7}, Record(perf::kRecordSample, "x"),
      {{2,
        Record(0, id_and_path + "/long" + '\0') + Record(0, id_and_path + "/short" + '\0', /*misc=*/1 << 15)},
       {3, SizedString("node")},
       {4, SizedString("6.1")},
       {5, SizedString("a feature that is skipped")},
       {6, SizedString("aarch64")},
       {7, Words({Pair(8, 6)})},
       {8, SizedString("Neoverse")},
       {11, std::string("\2\0\0\0", 4) + SizedString("perf") + SizedString("record")},
       {12, Words({Pair(1, 8), /*attr*/ 0}) + std::string(4, '\0') + SizedString("cycles:u")}}));
  const PerfFile file(bytes);
  const RecordingDescription& description = file.description();
  EXPECT_FALSE(file.is_cut());
  EXPECT_EQ(description.machine().host, "node");
  EXPECT_EQ(description.machine().operating_system, "Linux 6.1");
  EXPECT_EQ(description.machine().architecture, "aarch64");
  EXPECT_EQ(description.machine().cpu_count, 8U);
  EXPECT_EQ(description.machine().cpu_name, "Neoverse");
  EXPECT_THAT(description.machine().command, ElementsAre("perf", "record"));
  EXPECT_EQ(description.events().at(0).name, "cycles:u");
  EXPECT_EQ(description.events().at(0).attr.config, 7U);
  EXPECT_EQ(description.build_ids().at("/long").size(), 40U);
  EXPECT_EQ(description.build_ids().at("/short"), "abab");
}

TEST(PerfFile, APipeDescribesItselfInRecords) {
  const MemorySource bytes(Pipe({{.config = 1}, {.config = 2}},
                                FeatureRecord(3, SizedString("node")) + EventNameRecord(101, "second")));
  const PerfFile file(bytes);
  EXPECT_EQ(file.description().machine().host, "node");
  EXPECT_EQ(file.description().EventWithId(100)->attr.config, 1U);
  EXPECT_EQ(file.description().EventWithId(101)->name, "second");
  EXPECT_EQ(file.description().EventWithId(102), nullptr);
}

TEST(PerfFile, ACutFileGivesTheRecordsThatAreWhole) {
  const std::string whole = File({}, Record(perf::kRecordSample, "one") + Record(perf::kRecordSample, "two"));
  EXPECT_THAT(SampleBodiesIn(whole), ElementsAre("one", "two"));
  const std::string cut = whole.substr(0, whole.size() - 1);
  EXPECT_THAT(SampleBodiesIn(cut), ElementsAre("one", "damaged"));
  const MemorySource bytes(cut);
  EXPECT_TRUE(PerfFile(bytes).is_cut());
}

TEST(PerfFile, ARecordThatIsShorterThanItsHeaderEndsTheReading) {
  EXPECT_THAT(SampleBodiesIn(Pipe({{}}, Words({0}) + Record(perf::kRecordSample, "x"))),
              ElementsAre("damaged"));
}

TEST(PerfFile, DataThatFollowsItsRecordIsSkipped) {
  const std::string records = Record(/*AUXTRACE*/ 71, Words({3})) + "aux" +
                              Record(/*TRACING_DATA*/ 66, Words({5})) + "trace" +
                              Record(perf::kRecordSample, "after");
  EXPECT_THAT(SampleBodiesIn(Pipe({{}}, records)), ElementsAre("after"));
}

TEST(PerfFile, RecordsAreWholeAcrossTheStepsOfReading) {
  constexpr size_t kCount = 40;
  const std::string body(60001, 'b');
  std::string records;
  for (size_t index = 0; index < kCount; ++index) records += Record(perf::kRecordSample, body);
  EXPECT_EQ(SampleBodiesIn(File({}, records)), std::vector<std::string>(kCount, body));
}

TEST(PerfFile, ARecordMayBeSplitBetweenCompressedOnesOfEitherKind) {
  const std::string large(60000, 'l');
  const std::string plain = Record(perf::kRecordSample, large) + Record(perf::kRecordSample, large) +
                            Record(perf::kRecordSample, "split");
  const std::string first = ZstdFrameOf(plain.substr(0, plain.size() - 2));
  const std::string second = ZstdFrameOf(plain.substr(plain.size() - 2));
  const std::string records = Record(81, first) + Record(83, Words({second.size()}) + second + "pad");
  EXPECT_THAT(SampleBodiesIn(Pipe({{}}, records)), ElementsAre(large, large, "split"));
  EXPECT_THAT(SampleBodiesIn(Pipe({{}}, Record(81, "no zstd data"))), ElementsAre("damaged"));
}

TEST(PerfFile, EachRefusalNamesItsCause) {
  EXPECT_THAT(RefusalOf(""), HasSubstr("no recording"));
  EXPECT_THAT(RefusalOf("2ELIFREP"), HasSubstr("big-endian"));
  EXPECT_THAT(RefusalOf(Pipe({}, "")), HasSubstr("cut before its list of events"));
  EXPECT_THAT(RefusalOf(Pipe({{}}, FeatureRecord(24, ""))), HasSubstr("--threads"));
  EXPECT_THAT(RefusalOf(Pipe(std::vector<perf::Attr>(201), "")), HasSubstr("more than 200 events"));
}

}  // namespace
}  // namespace xprof::made_recording
