// Compares the resolver with two independent readers of DWARF, on the C library.
#include "host/symbols/resolver.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <map>
#include <random>

#include "host/symbols/elf/elf_file.h"
#include "target/base/text.h"
#include "tests/unit/host/base/scratch_directory.h"

namespace xprof {
namespace {

// "FILE:LINE" for each frame at one address, the innermost first.
using InlineChain = std::vector<std::string>;

std::string OutputOf(const std::string& command) {
  const Handle<FILE, pclose> pipe(popen(command.c_str(), "r"));
  return ReadToEnd(fileno(pipe.get()), SIZE_MAX);
}

std::map<uint64_t, InlineChain> AskAddr2line(const char* tool, const std::string& binary,
                                             const std::vector<CodeLocation>& locations) {
  std::string addresses;
  for (const CodeLocation& location : locations) addresses += fmt::format("{:#x}\n", location.address);
  const ScratchDirectory scratch;
  const std::string list = scratch.Write("addresses", addresses);
  // With -a -i it prints each address, and then a FILE:LINE[:COLUMN] for each frame.
  const std::string output = OutputOf(fmt::format("{} -a -i -e {} <{}", tool, binary, list));

  std::map<uint64_t, InlineChain> chains;
  uint64_t address = 0;
  for (const std::string& line : Split(output, '\n')) {
    if (line.starts_with("0x")) {
      address = std::stoull(line, nullptr, /*base=*/16);
      continue;
    }
    const std::vector<std::string> parts = Split(BaseName(line), ':');
    if (parts.at(0) == "??" || parts.at(1) == "?") continue;
    const std::string number = parts[1].substr(0, parts[1].find(' '));  // A discriminator may follow.
    chains[address].push_back(parts[0] + ":" + number);
  }
  return chains;
}

InlineChain ChainAt(const CodeLocation& location, const ImageSymbols& symbols) {
  InlineChain chain;
  for (const SourceSite& site : location.sites) {
    if (site.file == kUnknownFile) continue;
    chain.insert(chain.begin(), fmt::format("{}:{}", BaseName(symbols.files[site.file].path), site.line));
  }
  return chain;
}

ImageSymbols ResolveRandomOffsets(const std::string& path, size_t count) {
  const ElfFile binary(FileSource::Open(path));
  const ElfSectionHeader& text = *binary.layout().FindSection(".text");
  std::mt19937 random(1);
  WantedOffsets wanted;
  while (wanted.size() < count) wanted[text.sh_offset + random() % text.sh_size] = false;
  return ResolveImage({.path = path, .identity = binary.layout().build_id}, wanted, ImageStore({}));
}

TEST(Symbols, InlinedFramesAndLinesEqualThoseOfAddr2line) {
  const std::string path = Trim(OutputOf("realpath $(gcc -print-file-name=libc.so.6)"));
  const ImageSymbols symbols = ResolveRandomOffsets(path, /*count=*/10000);
  auto theirs = AskAddr2line("eu-addr2line", path, symbols.locations);
  auto second_opinion = AskAddr2line("addr2line", path, symbols.locations);

  size_t disputed = 0;
  size_t inlined = 0;
  for (const CodeLocation& location : symbols.locations) {
    const InlineChain ours = ChainAt(location, symbols);
    if (ours.size() > 1) ++inlined;
    if (ours == theirs[location.address]) continue;
    // eu-addr2line gives padding the callers of the code before it, and now and then skips a frame.
    ++disputed;
    EXPECT_EQ(ours, second_opinion[location.address]) << std::hex << location.address;
  }
  EXPECT_LE(disputed, 30U);
  EXPECT_GT(inlined, 1000U) << "libc6-dbg must be installed";
}

}  // namespace
}  // namespace xprof
