// Reads streams into a profile, merging what they have in common. The streams are untrusted.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <functional>
#include "host/profile/profile.h"
#include "target/protocol/tree_index.h"

namespace xprof {

class StreamLoader {
 public:
  explicit StreamLoader(Profile& profile, Detail detail = Detail::kEverySample)
      : profile_(profile), detail_(detail) {}

  using Chunks = std::function<ChunkDamage(const TakeChunk&)>;
  void Load(const Chunks& chunks);
  void Load(const ByteSource& file);

 private:
  class OneStream;

  Profile& profile_;
  const Detail detail_;
  std::map<std::tuple<ImageKind, std::string, std::string>, uint32_t> images_;
  std::vector<std::unordered_map<uint64_t, uint32_t>> frames_;  // By image.
  TreeIndex stacks_;
  std::map<std::string, uint32_t> label_sets_;
};

}  // namespace xprof
