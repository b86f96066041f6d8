#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "host/base/escape.h"
#include "host/result/chunk_file.h"
#include "target/format/records.h"

namespace xprof {
namespace {

RC_GTEST_PROP(Chunks, AnyRecordsComeBackAsTheyWent,
              (const std::vector<std::tuple<uint8_t, uint64_t, uint32_t>>& seeds, const std::string& tail)) {
  std::string payload;
  for (const auto& [kind, wide, narrow] : seeds) {
    if (kind % 4 == 0) AppendRecord(payload, FrameRecord{narrow % 3, 1, wide, kind % 8 == 0});
    if (kind % 4 == 1) AppendRecord(payload, StacksRecord{narrow % 5, narrow, {narrow % 3, narrow, 2}});
    if (kind % 4 >= 2)
      AppendRecord(payload, SampleRecord{static_cast<int64_t>(kind % 2 == 0 ? wide : wide % 9 * 1000),
                                         narrow % 7, kind % 3U});
  }
  payload += tail;
  std::string read;
  RC_ASSERT(!ReadChunks(MemorySource(CompressChunk({}, ByteReader(payload))), [&](const ChunkHeader&,
                                                                                  ByteReader in) {
               read = in.Rest();
             }).any());
  RC_ASSERT(read == payload);
}

TEST(Printable, FindsEveryOddByteInEveryPlace) {
  for (int byte = 0; byte < 256; ++byte) {
    for (size_t place = 0; place < 11; ++place) {
      std::string text(11, '~');
      text[place] = static_cast<char>(byte);
      EXPECT_EQ(IsPlainAscii(text), byte >= ' ' && byte <= '~');
    }
  }
}

}  // namespace
}  // namespace xprof
