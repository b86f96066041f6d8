// Machine code that a test writes out in hexadecimal.
#pragma once

#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "host/code/image_code.h"

namespace xprof {

// Spaces and bars only help the reader: "31c0 | 75fc".
inline std::string CodeFromHex(const std::string& text) {
  std::string bytes;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    for (size_t at = 0; at + 2 <= word.size(); at += 2) {
      bytes += static_cast<char>(std::stoi(word.substr(at, 2), nullptr, 16));
    }
  }
  return bytes;
}

// One function at kStart, in one block unless the test adds more before it asks.
class MadeCode {
 public:
  static constexpr uint64_t kStart = 0x100;

  explicit MadeCode(const std::string& hex, std::string architecture = "x86_64")
      : symbols{.architecture = std::move(architecture),
                .code = {{.address = kStart, .bytes = CodeFromHex(hex), .function_address = kStart}}} {}

  const AnalyzedFunction& Analyzed() {
    if (!code_) code_.emplace(symbols);
    return *code_.value().FunctionAt(kStart);
  }

  // The headers of the loops around an address, innermost first.
  std::vector<uint64_t> LoopsAround(uint64_t address) {
    const AnalyzedFunction& function = Analyzed();
    std::vector<uint64_t> headers;
    uint32_t loop = function.loops.InnermostLoopOf(function.flow.IndexAt(address).value());
    for (; loop != LoopForest::kNone; loop = function.loops.ParentOf(loop)) {
      headers.push_back(function.flow.instructions()[loop].address);
    }
    return headers;
  }

  ImageSymbols symbols;

 private:
  std::optional<ImageCode> code_;
};

}  // namespace xprof
