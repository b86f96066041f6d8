#include "host/remote/upload.h"

#include <fmt/format.h>
#include <unistd.h>

#include <optional>
#include <utility>

#include "host/base/console.h"
#include "host/remote/agent_file.h"
#include "host/remote/library_search.h"
#include "target/arch/arch.h"
#include "target/base/content_hash.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/elf/identity.h"
#include "target/inject/abi/trace.h"
#include "target/link/file_transfer.h"
#include "target/link/reuse_messages.h"

namespace xprof {
namespace {

// As a shell would find it, but in the current directory first.
std::optional<UploadedFile> FindOnHost(const std::string& name) {
  if (Contains(name, "/")) {
    const auto file = FileSource::Open(name);
    if (!file) return std::nullopt;
    return UploadedFile{name, file};
  }
  for (const std::string& directory : Split(".:" + Environment("PATH"), ':')) {
    const fs::path path = fs::path(directory) / name;
    if (access(path.c_str(), X_OK) != 0) continue;
    if (const auto file = FileSource::Open(path)) return UploadedFile{path, file};
  }
  return std::nullopt;
}

UploadedFile Upload(Agent& agent, const fs::path& path, UploadKind kind) {
  constexpr double kMegabyte = 1e6;
  const auto file = FileSource::Open(path);
  if (!file) throw Error("cannot read " + path.string(), "check its permissions", ExitStatus::kAppNotStarted);
  const std::string name = path.filename();
  const UploadRequest request{name, kind, file->size()};
  if (agent.Ask<ReuseReply>(ReuseRequest{request, ContentHash(*file)}).is_in_place) {
    Say(fmt::format("Using the copy of {} that {} has kept", path.string(), agent.target().Label()));
    return {fs::absolute(path), file};
  }

  Say(fmt::format("Uploading {} ({:.1f} MB), which {} lacks", path.string(),
                  static_cast<double>(file->size()) / kMegabyte, agent.target().Label()));
  agent.link().SendControl(request);
  Progress progress;
  SendFile(agent.link(), *file,
           [&](uint64_t sent) { progress.Show("Uploading " + name, sent, file->size()); });
  const Problem problem = agent.Await<Outcome>().problem;
  if (problem.failed()) throw Error(problem.what, problem.remedy);
  return {fs::absolute(path), file};
}

std::optional<fs::path> FindWhatTargetLacks(Agent& agent, const AppSpec& app, LibrarySearch& libraries) {
  const std::string missing = agent.Ask<AppInfo>(InspectRequest{app}).missing_library;
  std::optional<fs::path> library = libraries.TakeLibrary(missing);
  if (!missing.empty() && !library) {
    Say(fmt::format(
        "Found no {} for {} to upload; -search-dir or SINK_LD_LIBRARY_PATH names its directory here", missing,
        agent.deployment().architecture));
  }
  return library;
}

std::vector<UploadedFile> UploadWithLibraries(Agent& agent, const fs::path& program, const AppSpec& app,
                                              const SearchPaths& search) {
  LibrarySearch libraries(agent.deployment().architecture, search);
  std::vector<UploadedFile> uploads = {Upload(agent, program, UploadKind::kApp)};
  while (true) {
    libraries.AddDependenciesOf(*uploads.back().file, uploads.back().path);
    if (!libraries.has_dependencies_left()) break;
    std::optional<fs::path> library = libraries.TakeDeclaredLibrary();
    if (!library) library = FindWhatTargetLacks(agent, app, libraries);
    if (!library) break;  // If one is still missing, the launch names it.
    uploads.push_back(Upload(agent, *library, UploadKind::kLibrary));
  }
  return uploads;
}

void CheckRunnable(const UploadedFile& program, const Agent& agent) {
  const std::string subject =
      fmt::format("{} was not found on {}, and the host's {}", program.path.filename().string(),
                  agent.target().Label(), program.path.string());
  const uint16_t machine = ReadElfLayout(*program.file).machine;
  const bool is_script = machine == EM_NONE;
  const std::string& architecture = agent.deployment().architecture;
  if (!is_script && !IsMachineOf(machine, architecture)) {
    throw Error(fmt::format("{} has the wrong architecture: it is built for {}, and the target is {}",
                            subject, ArchitectureName(machine), architecture),
                fmt::format("build it for {}, or give the path of a program on the target", architecture),
                ExitStatus::kAppNotStarted);
  }
  if (access(program.path.c_str(), X_OK) != 0) {
    throw Error(subject + " is not executable", "run 'chmod +x' on it", ExitStatus::kAppNotStarted);
  }
}

void SayIfCopiesDiffer(const std::string& command, const UploadedFile& on_host, const AppInfo& on_target) {
  // Nobody expects the host's own /usr/bin/ls to run.
  const std::string host_path = on_host.path;
  const bool is_in_system = host_path.starts_with("/usr/") || host_path.starts_with("/bin/");
  if (is_in_system && !Contains(command, "/")) return;
  if (on_target.identity == IdentityOf(*on_host.file)) return;
  Say(fmt::format("Running the target's {}, which differs from the host's {}", on_target.path, host_path));
}

std::vector<std::string> TracerFilesIn(const fs::path& directory) {
  return {directory / kTracerFile, directory / kPreloadFile, directory / kProbeFile};
}

}  // namespace

PlacedApp PlaceApp(Agent& agent, AppSpec app, const SearchPaths& search) {
  PlacedApp placed{.app = std::move(app)};
  const std::string command = placed.app.argv[0];
  const std::optional<UploadedFile> on_host = FindOnHost(command);
  if (!agent.target().IsRemote() || !on_host) return placed;

  const auto on_target = agent.Ask<AppInfo>(InspectRequest{placed.app});
  if (!on_target.path.empty()) {
    SayIfCopiesDiffer(command, *on_host, on_target);
    return placed;
  }

  CheckRunnable(*on_host, agent);
  placed.app.uploaded = true;
  placed.uploads = UploadWithLibraries(agent, on_host->path, placed.app, search);
  return placed;
}

TracedApis TracedApisFor(const Agent& agent) {
  return ApisOfTracer(AgentDirectory(agent.deployment().architecture) / kTracerFile);
}

std::string PlaceTracers(Agent& agent) {
  const fs::path host_directory = AgentDirectory(agent.deployment().architecture);
  const std::vector<std::string> host_files = TracerFilesIn(host_directory);
  for (const std::string& path : host_files) {
    if (access(path.c_str(), R_OK) != 0) return {};
  }
  if (!agent.target().IsRemote()) return host_directory;

  const std::string hash = HashOfFiles(host_files);
  std::string target_directory = agent.deployment().directory + "/tracers-" + hash;
  const std::string hash_on_target =
      agent.Ask<AppInfo>(HashRequest{TracerFilesIn(target_directory)}).identity;
  if (hash_on_target == hash) return target_directory;

  for (const std::string& path : host_files) {
    const auto file = FileSource::Open(path);
    if (!file) return {};
    agent.link().SendControl(
        UploadRequest{BaseName(path), UploadKind::kTracer, file->size(), target_directory});
    SendFile(agent.link(), *file);
    const Problem problem = agent.Await<Outcome>().problem;
    if (problem.failed()) {
      Warn("OpenCL and Level Zero are not traced: " + problem.what + "; " + problem.remedy + ".");
      return {};
    }
  }
  return target_directory;
}

}  // namespace xprof
