#include "host/remote/upload.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/base/console.h"
#include "host/symbols/elf/elf_file.h"
#include "target/base/content_hash.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"
#include "target/link/file_transfer.h"

namespace xprof {
namespace {

fs::path FindOnHost(const std::string& name) {
  if (Contains(name, "/")) return FileSource::Open(name) ? name : "";
  for (const std::string& directory : Split(".:" + Environment("PATH"), ':')) {
    fs::path path = fs::path(directory) / name;
    if (access(path.c_str(), X_OK) == 0 && FileSource::Open(path)) return path;
  }
  return {};
}

class Uploader {
 public:
  Uploader(Agent& agent, ImageStore& store)
      : agent_(agent), store_(store), directories_(store.paths().binaries) {
    const fs::path& sysroot = store.paths().sysroot;
    for (const std::string& part : {"lib/" + Triplet(), "usr/lib/" + Triplet(), std::string("lib64"),
                                    std::string("usr/lib64"), std::string("lib"), std::string("usr/lib")}) {
      if (!sysroot.empty()) directories_.push_back(sysroot / part);
    }
  }

  void Send(const fs::path& path, bool is_library) {
    const auto file = FileSource::Open(path);
    if (!file)
      throw Error("cannot read " + path.string(), "check its permissions", ExitStatus::kAppNotStarted);
    Say(fmt::format("Uploading {} ({:.1f} MB), which {} lacks", path.string(),
                    static_cast<double>(file->size()) / 1e6, agent_.target().Label()));
    agent_.link().SendControl(
        UploadRequest{path.filename(), is_library ? UploadKind::kLibrary : UploadKind::kApp, file->size()});
    Progress progress;
    SendFile(agent_.link(), *file, [&](uint64_t sent) {
      progress.Show("Uploading " + path.filename().string(), sent, file->size());
    });
    const Problem problem = agent_.Await<Outcome>().problem;
    if (problem) throw Error(problem.what, problem.remedy);
    store_.Keep(IdentityOf(*file), {file, fs::absolute(path), false, {}});
    LearnDependencies(ElfFile(file), fs::canonical(path).parent_path());
  }

  // The target names what it lacks, but gets only what an uploaded file really depends on.
  void SendLibraries(const AppSpec& app) {
    while (!needed_.empty()) {
      const std::string name = agent_.Ask<AppInfo>(InspectRequest{app}).missing_library;
      const fs::path path = needed_.erase(name) > 0 ? FindLibrary(name) : "";
      if (path.empty()) return;  // The launch names it.
      Send(path, true);
    }
  }

 private:
  std::string Triplet() const { return agent_.deployment().architecture + "-linux-gnu"; }

  void LearnDependencies(const ElfFile& file, const std::string& origin) {
    for (const std::string& name : file.DynamicStrings(DT_NEEDED)) {
      if (!Contains(name, "/") && seen_.insert(name).second) needed_.insert(name);
    }
    for (const int64_t tag : {DT_RUNPATH, DT_RPATH}) {
      for (std::string directory : Split(Join(file.DynamicStrings(tag), ":"), ':')) {
        for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
          if (directory.starts_with(token)) directory.replace(0, token.size(), origin);
        }
        directories_.emplace_back(directory);
      }
    }
  }

  fs::path FindLibrary(const std::string& name) const {
    std::vector<fs::path> directories = directories_;
    directories.insert(directories.end(), {"/usr/" + Triplet() + "/lib", "/usr/lib/" + Triplet()});
    for (const fs::path& directory : directories) {
      const auto file = FileSource::Open(directory / name);
      if (file && ArchitectureName(ReadElfLayout(*file).machine) == agent_.deployment().architecture)
        return directory / name;
    }
    return {};
  }

  Agent& agent_;
  ImageStore& store_;
  std::vector<fs::path> directories_;
  std::set<std::string> seen_;
  std::set<std::string> needed_;
};

void CheckRunnable(const fs::path& path, const FileSource& file, const Agent& agent) {
  const std::string start = fmt::format("{} was not found on {}, and the host's {}", path.filename().string(),
                                        agent.target().Label(), path.string());
  const uint16_t machine = ReadElfLayout(file).machine;
  const std::string& architecture = agent.deployment().architecture;
  if (machine != EM_NONE && ArchitectureName(machine) != architecture) {
    throw Error(fmt::format("{} has the wrong architecture: it is built for {}, and the target is {}", start,
                            ArchitectureName(machine), architecture),
                fmt::format("build it for {}, or give the path of a program on the target", architecture),
                ExitStatus::kAppNotStarted);
  }
  if (access(path.c_str(), X_OK) != 0)
    throw Error(start + " is not executable", "run 'chmod +x' on it", ExitStatus::kAppNotStarted);
}

}  // namespace

std::string PlaceTracers(Agent& agent) {
  const fs::path here = LibexecDirectory() / agent.deployment().architecture;
  const auto files_in = [](const fs::path& directory) {
    return std::vector<std::string>{directory / kTracerFile, directory / kPreloadFile,
                                    directory / kProbeFile};
  };
  if (!std::ranges::all_of(files_in(here),
                           [](const std::string& path) { return access(path.c_str(), R_OK) == 0; }))
    return {};
  if (!agent.target().IsRemote()) return here;
  const std::string hash = HashOfFiles(files_in(here));
  std::string there = agent.deployment().directory + "/tracers-" + hash;
  if (agent.Ask<AppInfo>(HashRequest{files_in(there)}).identity == hash) return there;
  for (const std::string& path : files_in(here)) {
    const auto file = FileSource::Open(path);
    if (!file) return {};
    agent.link().SendControl(UploadRequest{BaseName(path), UploadKind::kTracer, file->size(), there});
    SendFile(agent.link(), *file);
    if (const Problem problem = agent.Await<Outcome>().problem) {
      Warn("OpenCL and Level Zero are not traced: " + problem.what + "; " + problem.remedy + ".");
      return {};
    }
  }
  return there;
}

AppSpec PlaceApp(Agent& agent, AppSpec app, ImageStore& store) {
  const fs::path path = FindOnHost(app.argv[0]);
  const auto file = FileSource::Open(path);
  if (!agent.target().IsRemote() || !file) return app;
  const auto there = agent.Ask<AppInfo>(InspectRequest{app});
  if (!there.path.empty()) {
    // Nobody expects the host's own /usr/bin/ls to run.
    const bool is_system_command = !Contains(app.argv[0], "/") &&
                                   (path.string().starts_with("/usr/") || path.string().starts_with("/bin/"));
    if (!is_system_command && there.identity != IdentityOf(*file)) {
      Say(fmt::format("Running the target's {}, which differs from the host's {}", there.path,
                      path.string()));
    }
    return app;
  }
  CheckRunnable(path, *file, agent);
  app.uploaded = true;
  Uploader uploader(agent, store);
  uploader.Send(path, false);
  uploader.SendLibraries(app);
  return app;
}

}  // namespace xprof
