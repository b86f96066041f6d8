// Decides which copy of the app runs on a target, and sends the host's if the target has none.
#pragma once

#include "host/remote/agent.h"
#include "host/symbols/store/image_store.h"
#include "target/link/messages.h"

namespace xprof {

// Returns the app as the agent should start it. Uploaded files are kept in `store` for their symbols.
AppSpec PlaceApp(Agent& agent, AppSpec app, ImageStore& store);

// The directory on the target that holds its tracers; empty when there are none.
std::string PlaceTracers(Agent& agent);

}  // namespace xprof
