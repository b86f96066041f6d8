// The stored code of one image, analysed function by function when it is asked for.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "host/code/analyzed_function.h"

namespace xprof {

// For one thread. The symbols must outlive it.
class ImageCode {
 public:
  explicit ImageCode(const ImageSymbols& symbols);

  bool IsDecodable() const { return decoder_ != nullptr && !blocks_.empty(); }
  // Null unless the result holds the code at this ELF address. It decodes nothing.
  const CodeBlock* BlockAt(uint64_t address) const;
  // Null also for an instruction set that xprof cannot decode.
  const AnalyzedFunction* FunctionAt(uint64_t address);

 private:
  std::unique_ptr<InstructionDecoder> decoder_;
  std::map<uint64_t, const CodeBlock*> blocks_;              // By their address.
  std::map<uint64_t, std::vector<const CodeBlock*>> parts_;  // By their function's, like the next.
  std::map<uint64_t, AnalyzedFunction> functions_;
};

}  // namespace xprof
