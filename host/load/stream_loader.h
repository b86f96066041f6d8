// Reads streams into a profile. A stream is untrusted: whatever it holds, the profile's indexes are valid.
#pragma once

#include "host/model/profile_builder.h"
#include "target/base/byte_source.h"

namespace xprof {

// Damage is noted in the stream's StreamInfo. Throws only for a later version of the format.
void LoadStream(const ByteSource& file, ProfileBuilder& builder, Detail detail = Detail::kEverySample);

}  // namespace xprof
