// Reads a stream into a profile. The stream is untrusted.
#pragma once

#include "host/model/profile_builder.h"

namespace xprof {

void LoadStream(const ByteSource& file, ProfileBuilder& builder, Detail detail = Detail::kEverySample);

}  // namespace xprof
