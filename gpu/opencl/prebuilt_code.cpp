#include "gpu/opencl/prebuilt_code.h"

#include <cstdint>

#include "target/base/bytes.h"
#include "target/base/text.h"

namespace xprof::tracer {

bool BinaryHasLines(const std::string& binary) { return Contains(binary, ".debug_line"); }

// An instruction starts with a word that has its length in words above its operation.
bool SpirvHasLines(const std::string& code) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kOpLine = 8;
  constexpr unsigned kLengthShift = 16;
  // The later form of line tables is an extended instruction set.
  if (Contains(code, "NonSemantic.Shader.DebugInfo")) return true;

  ByteReader reader(code);
  reader.Skip(kHeaderWords * sizeof(uint32_t));
  while (reader.ok()) {
    const auto first_word = reader.Fixed<uint32_t>();
    const uint32_t length = first_word >> kLengthShift;
    if (length == 0) return false;
    if ((first_word & UINT16_MAX) == kOpLine) return true;
    reader.Skip((length - 1) * sizeof(uint32_t));
  }
  return false;
}

}  // namespace xprof::tracer
