// Decides which copy of the app runs on a target, and sends the target what it lacks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/base/search_paths.h"
#include "host/remote/agent.h"
#include "target/base/byte_source.h"
#include "target/inject/abi/traced_apis.h"
#include "target/link/messages.h"

namespace xprof {

// It is held open, so that its symbols can be read even if the user builds again during the run.
struct UploadedFile {
  fs::path path;  // On the host, absolute.
  std::shared_ptr<FileSource> file;
};

struct PlacedApp {
  AppSpec app;  // As the agent should start it.
  std::vector<UploadedFile> uploads;
};

// The target's own copy runs if there is one. Otherwise the host's is sent, with the libraries that it needs
// and the target lacks.
PlacedApp PlaceApp(Agent& agent, AppSpec app, const SearchPaths& search);

// Sends the tracers unless the target has them, and returns their directory there. Empty when it has none.
std::string PlaceTracers(Agent& agent);

// The device APIs that the tracers for the agent's target were built with. None if there are no tracers.
TracedApis TracedApisFor(const Agent& agent);

}  // namespace xprof
