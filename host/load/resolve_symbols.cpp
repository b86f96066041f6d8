#include "host/load/resolve_symbols.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/base/console.h"
#include "host/base/parallel.h"
#include "host/symbols/jit/cached_sources.h"
#include "host/symbols/jit/opencl_kernels.h"
#include "host/symbols/resolver.h"

namespace xprof {
namespace {

// The work for one build.
struct ResolvingJob {
  const ImageInfo* image = nullptr;
  uint32_t first_frame = 0;
  std::string architecture;  // For generated code, whose bytes do not tell.
  WantedOffsets wanted;
  ImageSymbols symbols;
};

// For each frame, a stream that has it.
std::vector<uint32_t> StreamsOfFrames(const Profile& profile) {
  std::vector<uint32_t> streams(profile.frames.size());
  std::vector<bool> is_seen(profile.stacks.size());
  for (const Sample& sample : profile.samples) {
    for (uint32_t stack = sample.stack; !is_seen[stack]; stack = profile.stacks[stack].parent) {
      is_seen[stack] = true;
      streams[profile.stacks[stack].frame] = profile.threads[sample.thread].stream;
    }
  }
  return streams;
}

void FindArchitecturesOfGeneratedCode(const Profile& profile, std::vector<ResolvingJob>& jobs) {
  std::vector<uint32_t> streams_of_frames;  // Made on first need, since it takes a pass over all stacks.
  for (ResolvingJob& job : jobs) {
    if (job.image->generated == nullptr) continue;
    if (streams_of_frames.empty()) streams_of_frames = StreamsOfFrames(profile);
    job.architecture = profile.streams[streams_of_frames[job.first_frame]].description.architecture;
  }
}

std::vector<ResolvingJob> PlanJobs(const Profile& profile, ImagesToResolve which) {
  std::vector<bool> is_sampled(profile.frames.size());
  for (const Sample& sample : profile.samples) is_sampled[profile.stacks[sample.stack].frame] = true;

  std::vector<ResolvingJob> jobs;
  std::map<std::string, size_t> job_of_identity;
  for (uint32_t index = 0; index < profile.frames.size(); ++index) {
    const FrameInfo& frame = profile.frames[index];
    const ImageInfo& image = profile.images[frame.image];
    const std::string& identity = image.record.identity;
    if (identity.empty()) continue;
    if (which == ImagesToResolve::kWithoutSymbols && profile.symbols.contains(identity)) continue;

    const auto [entry, is_new] = job_of_identity.try_emplace(identity, jobs.size());
    if (is_new) jobs.push_back({.image = &image, .first_frame = index});
    jobs[entry->second].wanted[frame.offset] |= is_sampled[index];
  }
  FindArchitecturesOfGeneratedCode(profile, jobs);

  // Large images come first, so that no core is left with one at the end.
  const auto size_of = [](const ResolvingJob& job) { return job.image->record.size; };
  std::ranges::stable_sort(jobs, std::greater(), size_of);
  return jobs;
}

ImageSymbols RunJob(const ResolvingJob& job, const ImageStore& store) {
  if (job.image->generated == nullptr) return ResolveImage(job.image->record, job.wanted, store);
  return ResolveGenerated(*job.image->generated, job.architecture, job.wanted, store.paths());
}

// How much a set of symbols tells. What counts most comes first.
struct Richness {
  size_t locations_with_lines = 0;
  size_t sites = 0;
  size_t named_locations = 0;
  bool has_all_debug_data = false;

  auto operator<=>(const Richness&) const = default;
};

Richness RichnessOf(const ImageSymbols& symbols) {
  Richness richness{.has_all_debug_data = symbols.debug_problem.empty()};
  for (const CodeLocation& location : symbols.locations) {
    if (location.sites.back().line != 0) ++richness.locations_with_lines;
    if (symbols.functions[location.sites.front().function].is_named) ++richness.named_locations;
    richness.sites += location.sites.size();
  }
  return richness;
}

// Resolving again must lose nothing: the sources or the debug file may be gone or changed by now.
void KeepTheBetter(ImageSymbols& stored, ImageSymbols fresh) {
  const bool fresh_is_worse = !fresh.problem.empty() || RichnessOf(fresh) < RichnessOf(stored);
  if (!stored.locations.empty() && fresh_is_worse) return;

  for (SourceFile& file : fresh.files) {
    const auto old = std::ranges::find(stored.files, file.path, &SourceFile::path);
    if (old == stored.files.end() || old->text.empty()) continue;
    if (file.text.empty() || !old->is_newer_than_binary) file = *old;
  }
  stored = std::move(fresh);
}

}  // namespace

void ResolveSymbols(Profile& profile, const ImageStore& store, ImagesToResolve which) {
  std::vector<ResolvingJob> jobs = PlanJobs(profile, which);
  Progress progress;
  ParallelFor(jobs.size(), [&](size_t index) {
    progress.Show("Resolving symbols", index, jobs.size());
    jobs[index].symbols = RunJob(jobs[index], store);
  });

  for (ResolvingJob& job : jobs) {
    KeepTheBetter(profile.symbols[job.image->record.identity], std::move(job.symbols));
  }
  ShareKernelSourcesWithOtherRuns(profile.symbols, profile.kernel_sources);
  AdoptKernelSources(profile.kernel_sources, store.paths(), profile.symbols);
}

}  // namespace xprof
