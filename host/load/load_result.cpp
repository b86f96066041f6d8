#include "host/load/load_result.h"

#include <algorithm>
#include <cerrno>
#include <future>
#include <span>
#include <utility>
#include <vector>

#include "host/base/error.h"
#include "host/base/parallel.h"
#include "host/load/device_idle.h"
#include "host/load/join_streams.h"
#include "host/load/stream_loader.h"
#include "host/model/profile_merge.h"
#include "host/model/sides.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

using StreamPaths = std::span<const fs::path>;

void LoadStreams(StreamPaths paths, ProfileBuilder& builder, Detail detail) {
  for (const fs::path& path : paths) {
    const auto file = FileSource::Open(path);
    if (!file) {
      throw Error("cannot read " + path.string() + ": " + ErrnoText(errno), "check the file's permissions");
    }
    LoadStream(*file, builder, detail);
  }
}

Profile LoadPart(StreamPaths paths, Detail detail) {
  Profile part;
  ProfileBuilder builder(part);
  LoadStreams(paths, builder, detail);
  return part;
}

// One of `part_count` consecutive parts of nearly equal length.
StreamPaths PartOf(StreamPaths paths, size_t part, size_t part_count) {
  const size_t first = paths.size() * part / part_count;
  const size_t end = paths.size() * (part + 1) / part_count;
  return paths.subspan(first, end - first);
}

// Each core loads a part of the streams. Merging the parts in order gives the same profile on any machine.
void LoadOnEveryCore(StreamPaths paths, ProfileBuilder& builder, Detail detail) {
  const size_t part_count = std::max<size_t>(std::min(paths.size(), UsableCores()), 1);

  // Where no thread is to be had, a part is loaded when it is asked for.
  constexpr auto kOnThreadIfPossible = std::launch::async | std::launch::deferred;
  std::vector<std::future<Profile>> later_parts;
  for (size_t part = 1; part < part_count; ++part) {
    later_parts.push_back(std::async(kOnThreadIfPossible, LoadPart, PartOf(paths, part, part_count), detail));
  }

  LoadStreams(PartOf(paths, /*part=*/0, part_count), builder, detail);
  for (std::future<Profile>& part : later_parts) MergeProfile(part.get(), builder);
}

Profile LoadJoinedStreams(const ResultDir& result, Detail detail) {
  Profile profile;
  profile.manifest = result.manifest();
  profile.size_bytes = result.SizeBytes();
  const std::vector<fs::path> paths = result.StreamPaths();
  ProfileBuilder builder(profile);
  LoadOnEveryCore(paths, builder, detail);
  for (size_t index = 0; index < paths.size(); ++index) {
    profile.streams[index].origin = result.OriginOfStream(paths[index]);
  }
  JoinStreams(profile);
  if (detail == Detail::kEverySample) ChargeDeviceIdleTime(builder);
  return profile;
}

}  // namespace

Profile LoadResult(const ResultDir& result, Detail detail) {
  Profile profile = LoadJoinedStreams(result, detail);
  // Sums do not know when each side worked, or what the host did while a device was idle.
  const bool needs_times = !SidesOf(profile).empty() || !profile.devices.empty();
  if (detail == Detail::kSums && needs_times) {
    profile = Profile();  // So that the two are not in memory at once.
    profile = LoadJoinedStreams(result, Detail::kEverySample);
  }

  StoredSymbols stored = ReadSymbols(result.SymbolsPath());
  profile.symbols = std::move(stored.by_identity);
  profile.symbols_are_damaged = stored.is_damaged;
  return profile;
}

}  // namespace xprof
