#include "host/load/open_profile.h"

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "host/base/console.h"
#include "host/base/parallel.h"
#include "host/load/folded_calls.h"
#include "host/load/stream_loader.h"
#include "host/symbols/opencl_kernels.h"
#include "host/symbols/resolver.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Later runs of the app start at zero again.
void AlignStreams(std::vector<StreamInfo>& streams) {
  const auto is_aligned = [](const StreamInfo& stream) {
    return stream.description.run == 0 && stream.start.unix_ns != 0;
  };
  uint64_t first_ns = UINT64_MAX;
  for (const StreamInfo& stream : streams)
    first_ns = std::min(first_ns, is_aligned(stream) ? stream.start.unix_ns : first_ns);
  for (StreamInfo& stream : streams)
    stream.delay_ns = is_aligned(stream) ? stream.start.unix_ns - first_ns : 0;
}

void LoadStreams(std::span<const fs::path> paths, ProfileBuilder& builder, Detail detail) {
  for (const fs::path& path : paths) {
    const auto file = FileSource::Open(path);
    if (!file)
      throw Error("cannot read " + path.string() + ": " + ErrnoText(errno), "check the file's permissions");
    LoadStream(*file, builder, detail);
  }
}

// Each core loads a run of the streams. Merging those parts in order gives the same profile on any machine.
void LoadOnEveryCore(std::span<const fs::path> paths, Profile& profile, Detail detail) {
  const size_t count = std::max<size_t>(std::min(paths.size(), UsableCores()), 1);
  const auto run = [&](size_t part) {
    const size_t first = paths.size() * part / count;
    return paths.subspan(first, paths.size() * (part + 1) / count - first);
  };
  std::vector<std::future<Profile>> parts;
  for (size_t index = 1; index < count; ++index) {
    // Where no thread is to be had, the part is loaded when it is asked for.
    parts.push_back(std::async(std::launch::async | std::launch::deferred, [&, index] {
      Profile part;
      ProfileBuilder builder(part);
      LoadStreams(run(index), builder, detail);
      return part;
    }));
  }
  ProfileBuilder builder(profile);
  LoadStreams(run(0), builder, detail);
  for (std::future<Profile>& part : parts) builder.Merge(part.get());
}

Profile Load(const ResultDir& result, Detail detail) {
  Profile profile;
  profile.manifest = result.manifest();
  profile.size_bytes = result.SizeBytes();
  LoadOnEveryCore(result.StreamPaths(), profile, detail);
  AlignStreams(profile.streams);
  profile.symbols = ReadSymbols(result.SymbolsPath(), profile.symbols_are_damaged);
  return profile;
}

struct Job {
  const ImageRecord* image = nullptr;
  const GeneratedFunctionRecord* generated = nullptr;
  std::string architecture;  // Of generated code, whose bytes do not tell.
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

std::vector<Job> PlanJobs(const Profile& profile, bool include_stored) {
  std::vector<bool> is_sampled(profile.frames.size());
  for (const Sample& sample : profile.samples) is_sampled[profile.stacks[sample.stack].frame] = true;
  std::vector<uint32_t> streams_of_frames;  // Made on first need.
  std::vector<Job> jobs;
  std::map<std::string, size_t> job_of_identity;
  for (size_t index = 0; index < profile.frames.size(); ++index) {
    const ImageRecord& image = profile.images[profile.frames[index].image].record;
    if (image.identity.empty() || (!include_stored && profile.symbols.contains(image.identity))) continue;
    const auto [entry, is_new] = job_of_identity.try_emplace(image.identity, jobs.size());
    if (is_new) jobs.push_back({&image, profile.images[profile.frames[index].image].generated.get()});
    Job& job = jobs[entry->second];
    job.wanted[profile.frames[index].offset] |= is_sampled[index];
    if (!is_new || job.generated == nullptr) continue;
    if (streams_of_frames.empty()) streams_of_frames = StreamsOfFrames(profile);
    job.architecture = profile.streams[streams_of_frames[index]].description.architecture;
  }
  // Large images first, so that no core is left with one at the end.
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) { return job.image->size; });
  return jobs;
}

// What counts most comes first.
std::tuple<size_t, size_t, size_t, bool> Richness(const ImageSymbols& symbols) {
  size_t lines = 0;
  size_t sites = 0;
  size_t names = 0;
  for (const CodeLocation& location : symbols.locations) {
    if (location.sites.back().line != 0) ++lines;
    if (symbols.functions[location.sites.front().function].is_named) ++names;
    sites += location.sites.size();
  }
  return {lines, sites, names, symbols.debug_problem.empty()};
}

// Resolving again must lose nothing: the sources or the debug file may be gone by now.
void KeepTheBetter(ImageSymbols& stored, ImageSymbols fresh) {
  if (!stored.locations.empty() && (!fresh.problem.empty() || Richness(fresh) < Richness(stored))) return;
  for (SourceFile& file : fresh.files) {
    const auto old = std::ranges::find(stored.files, file.path, &SourceFile::path);
    if (old != stored.files.end() && !old->text.empty() && (file.text.empty() || !old->is_newer_than_binary))
      file = *old;
  }
  stored = std::move(fresh);
}

Profile LoadAndResolve(const ResultDir& result, const ImageStore& store, Detail detail, bool include_stored) {
  Profile profile = Load(result, detail);
  std::vector<Job> jobs = PlanJobs(profile, include_stored);
  Progress progress;
  ParallelFor(jobs.size(), [&](size_t index) {
    progress.Show("Resolving symbols", index, jobs.size());
    Job& job = jobs[index];
    job.symbols = job.generated != nullptr
                      ? ResolveGenerated(*job.generated, job.architecture, job.wanted, store.paths())
                      : ResolveImage(*job.image, job.wanted, store);
  });
  for (Job& job : jobs) KeepTheBetter(profile.symbols[job.image->identity], std::move(job.symbols));
  AdoptKernelSources(profile.kernel_sources, store.paths(), profile.symbols);
  BindSymbols(profile);
  return profile;
}

std::string PlaceholderName(const ImageRecord& image) {
  if (!image.function.empty()) return image.function;
  const std::string name = BaseName(image.path);
  return name.starts_with('[') ? name : "[" + name + "]";
}

uint32_t AddPlaceholder(Profile& profile, uint32_t image, const std::string& name) {
  profile.placeholders.push_back({name, name, name, 0, 0, false});
  profile.functions.push_back({&profile.placeholders.back(), image, 0, true});
  return static_cast<uint32_t>(profile.functions.size() - 1);
}

}  // namespace

// A runtime's maths library has no lines, and the line that called it is the one to change.
void ChargeKernelCallers(Profile& profile) {
  const auto is_kernel_line = [&](uint32_t index) {
    const FrameInfo& frame = profile.frames[index];
    const ImageSymbols* symbols = profile.images[frame.image].symbols;
    return symbols != nullptr && symbols->is_kernel_code &&
           profile.sites[frame.first_site + frame.site_count - 1].line != 0;
  };
  profile.charged_frames.reserve(profile.stacks.size());
  while (profile.charged_frames.size() < profile.stacks.size()) {
    const StackNode& stack = profile.stacks[profile.charged_frames.size()];
    const uint32_t callers =
        profile.charged_frames.empty() ? kUnknownFrame : profile.charged_frames[stack.parent];
    profile.charged_frames.push_back(is_kernel_line(callers) && !is_kernel_line(stack.frame) ? callers
                                                                                             : stack.frame);
  }
}

Profile PeekAtProfile(const ResultDir& result) {
  Profile profile = Load(result, Detail::kSums);
  BindSymbols(profile);
  return profile;
}

Profile OpenProfile(const ResultDir& result, const ImageStore& store, Detail detail) {
  return LoadAndResolve(result, store, detail, false);
}

Profile ResolveProfile(const ResultDir& result, const ImageStore& store, Detail detail) {
  return LoadAndResolve(result, store, detail, true);
}

void StoreSymbols(Profile& profile, const ResultDir& result) {
  WriteSymbols(result.SymbolsPath(), profile.symbols);
  profile.symbols_are_damaged = false;
  profile.size_bytes = result.SizeBytes();
}

void BindSymbols(Profile& profile) {
  static const SourceFile unknown_file;
  profile.files = {&unknown_file};
  const uint32_t skipped = AddPlaceholder(profile, kNoImage, "[Skipped stack frame(s)]");
  const uint32_t unknown = AddPlaceholder(profile, kNoImage, "[Unknown stack frame(s)]");

  // One build under several paths, as on several hosts, has one set of functions.
  std::map<std::string, std::pair<uint32_t, uint32_t>> bases;
  std::vector<uint32_t> unresolved;
  for (uint32_t index = 0; index < profile.images.size(); ++index) {
    ImageInfo& image = profile.images[index];
    unresolved.push_back(AddPlaceholder(profile, index, PlaceholderName(image.record)));
    const auto found = profile.symbols.find(image.record.identity);
    if (found == profile.symbols.end()) continue;
    image.symbols = &found->second;
    const auto [base, is_new] =
        bases.try_emplace(found->first, profile.functions.size(), profile.files.size());
    image.first_file = base->second.second;
    if (!is_new) continue;
    for (const SourceFile& file : image.symbols->files) profile.files.push_back(&file);
    for (const FunctionSymbol& function : image.symbols->functions) {
      profile.functions.push_back({&function, index, image.first_file + function.file, false});
    }
  }

  for (uint32_t index = 0; index < profile.frames.size(); ++index) {
    FrameInfo& frame = profile.frames[index];
    const ImageInfo& image = profile.images[frame.image];
    frame.first_site = static_cast<uint32_t>(profile.sites.size());
    frame.address = frame.offset;
    const CodeLocation* location =
        image.symbols != nullptr ? image.symbols->LocationAt(frame.offset) : nullptr;
    if (location != nullptr) {
      frame.address = location->address;
      const uint32_t first_function = bases.at(image.record.identity).first;
      for (const SourceSite& site : location->sites) {
        profile.sites.push_back(
            {index, first_function + site.function, image.first_file + site.file, site.line});
      }
    } else {
      const uint32_t marker = index == kSkippedFrame ? skipped : unknown;
      profile.sites.push_back({index, frame.image == kNoImage ? marker : unresolved[frame.image], 0, 0});
    }
    frame.site_count = static_cast<uint32_t>(profile.sites.size()) - frame.first_site;
  }
  NameFoldedCallees(profile);
  ChargeKernelCallers(profile);
}

}  // namespace xprof
