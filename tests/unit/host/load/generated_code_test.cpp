#include <gmock/gmock.h>

#include "host/load/open_profile.h"
#include "host/result/chunk_file.h"
#include "host/symbols/disassembler.h"
#include "target/record/stream_writer.h"

namespace xprof {
namespace {

class GeneratedCodeStream final : ChunkOutput {
 public:
  // One sample, in a generated function that consists of `code`.
  GeneratedCodeStream(const std::string& architecture, const std::string& code) {
    constexpr uint32_t kPid = 7;
    constexpr uint64_t kAddress = 0x1000;
    StreamWriter writer(*this);
    writer.Write(StreamRecord{.architecture = architecture});
    writer.Write(MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, kMillisecond));
    writer.Write(ProcessRecord{1, kPid, "runtime"});
    writer.Write(ThreadRecord{1, 1, kPid, "runtime"});
    writer.Write(ImageRecord{.id = 1, .kind = ImageKind::kAnonymous, .path = "[Dynamic code]", .pid = kPid});
    writer.Write(FrameRecord{1, 1, kAddress});
    writer.Write(StacksRecord{kFirstStack, kRootStack, {1}});
    writer.Write(GeneratedFunctionRecord{
        .pid = kPid, .address = kAddress, .size = code.size(), .name = "on_" + architecture, .code = code});
    writer.WriteSample(kSecond, SampleRecord{.stack = kFirstStack, .thread = 1, .weight = kMillisecond});
    writer.Flush();
  }

  void WriteTo(const fs::path& path) const {
    AtomicFile file(path);
    file.Write(bytes_);
    file.Commit();
  }

 private:
  size_t BacklogBytes() const override { return 0; }
  void Put(std::string chunk) override { bytes_ += CompressChunk(chunk); }

  std::string bytes_;
};

TEST(GeneratedCode, IsDisassembledAsItsOwnStreamsArchitecture) {
  const TemporaryDirectory directory({testing::TempDir()});
  const ResultDir result = ResultDir::Create((directory.path() / "result").string(), "hs", {"hotspots"});
  GeneratedCodeStream("x86_64", "\xc3").WriteTo(result.StreamPath(0));
  GeneratedCodeStream("aarch64", "\xc0\x03\x5f\xd6").WriteTo(result.StreamPath(1));
  const Profile profile = OpenProfile(result, ImageStore({}));
  std::map<std::string, std::string> listings;
  for (const auto& [identity, symbols] : profile.symbols) {
    for (const Instruction& instruction : Disassemble(symbols.architecture, symbols.code.at(0), {})) {
      listings[symbols.functions.at(0).name] += instruction.text;
    }
  }
  EXPECT_THAT(listings,
              testing::ElementsAre(testing::Pair("on_aarch64", "ret"), testing::Pair("on_x86_64", "ret")));
}

TEST(GeneratedCode, OfAnUnknownArchitectureIsNotTakenForX86) {
  EXPECT_EQ(Disassemble("riscv64", {0, "\x82\x80"}, {}).at(0).text, "(bytes 8280)");
}

}  // namespace
}  // namespace xprof
