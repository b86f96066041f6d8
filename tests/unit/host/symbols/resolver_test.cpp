#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <random>

#include "host/base/files.h"
#include "host/symbols/elf/elf_file.h"
#include "host/symbols/linux/kernel_symbols.h"
#include "host/symbols/resolver.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string OutputOf(const std::string& command) {
  const Handle<FILE, pclose> pipe(popen(command.c_str(), "r"));
  return ReadToEnd(fileno(pipe.get()), SIZE_MAX);
}

// With -a -i it prints each address, and then a FILE:LINE[:COLUMN] for each frame, innermost first.
std::map<uint64_t, std::vector<std::string>> AskAddr2line(const char* tool, const std::string& binary,
                                                          const std::vector<CodeLocation>& locations) {
  const TemporaryDirectory directory({"/tmp"});
  std::ofstream list(directory.path() / "addresses");
  for (const CodeLocation& location : locations) list << fmt::format("{:#x}\n", location.address);
  list.close();
  std::map<uint64_t, std::vector<std::string>> places;
  uint64_t address = 0;
  for (const std::string& line :
       Split(OutputOf(fmt::format("{} -a -i -e {} <{}/addresses", tool, binary, directory.path().string())),
             '\n')) {
    if (line.starts_with("0x")) {
      address = std::stoull(line, nullptr, 16);
    } else if (const std::vector<std::string> parts = Split(BaseName(line), ':');
               parts.at(0) != "??" && parts.at(1) != "?") {
      places[address].push_back(parts[0] + ":" + parts[1].substr(0, parts[1].find(' ')));
    }
  }
  return places;
}

TEST(Symbols, InlinedFramesAndLinesEqualThoseOfAddr2line) {
  const std::string path = Trim(OutputOf("realpath $(gcc -print-file-name=libc.so.6)"));
  const ElfFile binary(FileSource::Open(path));
  const Elf64_Shdr& text = *binary.layout().FindSection(".text");
  std::mt19937 random(1);
  WantedOffsets wanted;
  while (wanted.size() < 10000) wanted[text.sh_offset + random() % text.sh_size] = false;
  const ImageSymbols symbols =
      ResolveImage({0, ImageKind::kFile, path, binary.layout().build_id}, wanted, ImageStore({}));
  auto theirs = AskAddr2line("eu-addr2line", path, symbols.locations);
  auto second_opinion = AskAddr2line("addr2line", path, symbols.locations);
  size_t disputed = 0;
  size_t inlined = 0;
  for (const CodeLocation& location : symbols.locations) {
    std::vector<std::string> ours;
    for (const SourceSite& site : location.sites) {
      if (site.file != 0)
        ours.insert(ours.begin(), fmt::format("{}:{}", BaseName(symbols.files[site.file].path), site.line));
    }
    inlined += ours.size() > 1 ? 1 : 0;
    if (ours == theirs[location.address]) continue;
    // eu-addr2line gives padding the callers of the code before it, and now and then skips a frame.
    ++disputed;
    EXPECT_EQ(ours, second_opinion[location.address]) << std::hex << location.address;
  }
  EXPECT_LE(disputed, 30U);
  EXPECT_GT(inlined, 1000U) << "libc6-dbg must be installed";
}

TEST(Symbols, KernelModulesHaveTheirOwnNames) {
  ImageSymbols symbols;
  ResolveKernel(
      MemorySource("1000 T schedule\n2000 T _etext\n9000 t send_frame\t[mic_net]\n9100 t other\t[mic_net]\n"),
      {{0x1010, true}, {0x9010, true}}, symbols);
  const FunctionSymbol& function = symbols.functions.at(symbols.locations.at(1).sites.at(0).function);
  EXPECT_EQ(function.name, "send_frame");
  EXPECT_TRUE(Contains(function.module, "mic_net"));
  EXPECT_EQ(symbols.functions.at(symbols.locations[0].sites.at(0).function).name, "schedule");
}

}  // namespace
}  // namespace xprof
