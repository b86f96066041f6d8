// The collector for Intel's ITT interface, which a program's stub loads through INTEL_LIBITTNOTIFY64.
#pragma once

#include "target/inject/itt/itt_abi.h"

namespace xprof {
namespace tracer {

// Points each function of the stub at ours, or at its fallback if we have none.
void ConnectIttStub(const IttStub& stub);
// Points each function of the stub at its fallback.
void DisconnectIttStub(const IttStub& stub);

}  // namespace tracer
}  // namespace xprof
