#include <gmock/gmock.h>

#include "host/load/open_profile.h"
#include "host/symbols/disassembly/disassembler.h"
#include "tests/unit/hand_made_stream.h"

namespace xprof {
namespace {

// Writes a stream with one sample, in a generated function that consists of `code`.
void WriteGeneratedCodeStream(const fs::path& path, const std::string& architecture,
                              const std::string& code) {
  constexpr uint32_t kAnonymous = 9;
  constexpr uint64_t kAddress = 0x1000;
  made::Stream stream;
  stream.Write(StreamRecord{.architecture = architecture});
  stream.Write(ImageRecord{.id = kAnonymous, .kind = ImageKind::kAnonymous, .pid = made::Stream::kPid});
  stream.Write(GeneratedFunctionRecord{.pid = made::Stream::kPid,
                                       .address = kAddress,
                                       .size = code.size(),
                                       .name = "on_" + architecture,
                                       .code = code});
  stream.Cpu({{.image = kAnonymous, .offset = kAddress}}, kMillisecond);

  AtomicFile file(path);
  file.Write(stream.Bytes());
  file.Commit();
}

TEST(GeneratedCode, IsDisassembledAsItsOwnStreamsArchitecture) {
  const TemporaryDirectory directory({testing::TempDir()});
  const ResultDir result = ResultDir::Create((directory.path() / "result").string(), "hs", {"hotspots"});
  WriteGeneratedCodeStream(result.StreamPath(0), "x86_64", "\xc3");
  WriteGeneratedCodeStream(result.StreamPath(1), "aarch64", "\xc0\x03\x5f\xd6");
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
  EXPECT_EQ(Disassemble("vax", {0, "\x82\x80"}, {}).at(0).text, "(bytes 8280)");
}

}  // namespace
}  // namespace xprof
