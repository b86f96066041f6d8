// Finds the site of a traced API call, and describes it to the agent if it is new (see abi/requests.h).
// These functions allocate, so call them within RunIfTracing() or RunEvenIfOff().
#pragma once

#include <functional>

#include "target/inject/abi/requests.h"
#include "target/inject/abi/trace_ring.h"
#include "target/inject/client/site_key.h"

namespace xprof {
namespace tracer {

// Fills in what the tracer knows of a site. The call's name and stack are not its concern.
using DescribeSite = std::function<void(SiteRequest&)>;

// Returns an event with its site and thread, and no times yet. `describe` is called only for a new site. The
// event's site is kNoSite if the agent gave none.
TraceEvent BeginEvent(const SiteKey& key, const DescribeSite& describe);

// The same, for a call that gives a device no work. `call_purpose` is one of the constants in `purpose`.
TraceEvent BeginHostCall(const char* api, const char* call, const char* call_purpose);

// For a site that stands for launches of several sizes.
void MarkWorkSizesAsVarious(SiteRequest& site);

}  // namespace tracer
}  // namespace xprof
