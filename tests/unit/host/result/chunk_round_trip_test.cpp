// Compression must give back any payload, since a target may send any.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <tuple>
#include <vector>

#include "host/result/chunk_file.h"
#include "target/format/records.h"

namespace xprof {
namespace {

// What one record is made from: a choice of its kind, and two numbers.
using RecordSeed = std::tuple<uint8_t, uint64_t, uint32_t>;

// Ids are small, so that they often are the ones that the columns expect, and often not.
std::string RecordFromSeed(const RecordSeed& seed) {
  const auto [choice, wide, narrow] = seed;
  constexpr int kKindCount = 4;
  const bool flag = choice / kKindCount % 2 == 0;
  const auto time_step_ns = static_cast<int64_t>(flag ? wide : wide % 9 * 1000);
  switch (choice % kKindCount) {
    case 0:
      return EncodeRecord(FrameRecord{.id = narrow % 3, .image = 1, .offset = wide, .is_return = flag});
    case 1:
      return EncodeRecord(
          StacksRecord{.first_id = narrow % 5, .parent = narrow, .frames = {narrow % 3, narrow, 2}});
    case 2:
      return EncodeRecord(
          SampleRecord{.time_step_ns = time_step_ns, .stack = narrow % 7, .thread = choice % 3U});
    default:
      return EncodeRecord(SliceRecord{
          .time_step_ns = time_step_ns, .stack = narrow % 7, .length_ns = wide, .thread = choice % 3U});
  }
}

RC_GTEST_PROP(Chunks, AnyRecordsComeBackAsTheyWent,
              (const std::vector<RecordSeed>& seeds, const std::string& tail)) {
  std::string payload;
  for (const RecordSeed& seed : seeds) payload += RecordFromSeed(seed);
  payload += tail;

  const MemorySource file(CompressChunk({}, ByteReader(payload)));
  std::string read;
  const ChunkDamage damage =
      ReadChunks(file, [&](const ChunkHeader&, ByteReader records) { read = records.Rest(); });
  RC_ASSERT(!damage.any());
  RC_ASSERT(read == payload);
}

}  // namespace
}  // namespace xprof
