// The pprof export, read back by the field numbers of profile.proto.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <zlib.h>
#include <protozero/pbf_reader.hpp>

#include "host/export/pprof.h"
#include "tests/unit/host/report/made_profile.h"

namespace xprof {
namespace {

using testing::ElementsAre;

std::string Gunzip(std::string packed) {
  std::string plain(1 << 16, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = static_cast<uInt>(plain.size());
  constexpr int kGzipOnly = MAX_WBITS + 16;
  EXPECT_EQ(inflateInit2(&stream, kGzipOnly), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

// Every occurrence of a field that holds a message, a string or packed numbers.
std::vector<std::string> BytesOfField(const std::string& message, uint32_t field) {
  std::vector<std::string> values;
  protozero::pbf_reader reader(message);
  while (reader.next(field)) values.push_back(reader.get_bytes());
  return values;
}

uint64_t NumberOfField(const std::string& message, uint32_t field) {
  protozero::pbf_reader reader(message);
  return reader.next(field) ? reader.get_uint64() : 0;
}

std::vector<uint64_t> PackedField(const std::string& message, uint32_t field) {
  protozero::pbf_reader reader(message);
  if (!reader.next(field)) return {};
  const auto numbers = reader.get_packed_uint64();
  return {numbers.begin(), numbers.end()};
}

class PprofExport : public testing::Test, public MadeProfile {
 protected:
  // These repeat profile.proto on purpose, and do not use the writer's own names.
  static constexpr uint32_t kSampleType = 1;
  static constexpr uint32_t kSample = 2;
  static constexpr uint32_t kMapping = 3;
  static constexpr uint32_t kLocation = 4;
  static constexpr uint32_t kFunction = 5;
  static constexpr uint32_t kStringTable = 6;

  void Export() { bytes_ = Gunzip(Report(WritePprof)); }

  std::string TextOfField(const std::string& message, uint32_t field) const {
    return BytesOfField(bytes_, kStringTable).at(NumberOfField(message, field));
  }

  std::string MessageWithId(uint32_t kind, uint64_t id) const {
    constexpr uint32_t kId = 1;
    for (const std::string& message : BytesOfField(bytes_, kind)) {
      if (NumberOfField(message, kId) == id) return message;
    }
    ADD_FAILURE() << "nothing has the id " << id;
    return {};
  }

  std::string bytes_;
};

TEST_F(PprofExport, EachMetricIsASampleTypeWithAValueInEverySample) {
  constexpr uint32_t kType = 1;
  constexpr uint32_t kUnit = 2;
  constexpr uint32_t kValue = 2;
  AddMetric(MakeEventMetric("misses", 1, /*period=*/5));
  Add("main", 35);
  Export();

  std::vector<std::string> types;
  for (const std::string& type : BytesOfField(bytes_, kSampleType)) {
    types.push_back(TextOfField(type, kType) + " " + TextOfField(type, kUnit));
  }
  EXPECT_THAT(types, ElementsAre("cpu nanoseconds", "misses count"));
  EXPECT_THAT(PackedField(BytesOfField(bytes_, kSample).at(0), kValue), ElementsAre(0, 35));
}

TEST_F(PprofExport, ASampleLeadsToItsFunctionsAndLinesInnermostFirst) {
  constexpr uint32_t kLocationId = 1;
  constexpr uint32_t kLines = 4;
  constexpr uint32_t kFunctionId = 1;
  constexpr uint32_t kLineNumber = 2;
  constexpr uint32_t kName = 2;
  Add("main:3 solve:8", kSecond);
  Export();

  std::vector<std::string> frames;
  for (const uint64_t id : PackedField(BytesOfField(bytes_, kSample).at(0), kLocationId)) {
    const std::string line = BytesOfField(MessageWithId(kLocation, id), kLines).at(0);
    const std::string function = MessageWithId(kFunction, NumberOfField(line, kFunctionId));
    frames.push_back(TextOfField(function, kName) + ":" + std::to_string(NumberOfField(line, kLineNumber)));
  }
  EXPECT_THAT(frames, ElementsAre("solve:8", "main:3"));
}

TEST_F(PprofExport, TheFirstMappingIsTheProgram) {
  constexpr uint32_t kFilename = 5;
  Add("start@libc.so main", kSecond);
  Export();
  EXPECT_EQ(TextOfField(BytesOfField(bytes_, kMapping).at(0), kFilename), "/app");
}

}  // namespace
}  // namespace xprof
