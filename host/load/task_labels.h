// Tells which of the app's own tasks, as it names them through ITT, each sample belongs to.
#pragma once

#include <cstddef>

#include "host/model/profile_builder.h"

namespace xprof {

// Adds to the labels of each sample from `first_sample` on those of the innermost task that its thread was
// in. Work on a device belongs to the task in which it was launched, however much later it ran. The samples
// must be those of one stream, loaded with Detail::kEverySample.
void LabelSamplesWithTasks(ProfileBuilder& builder, size_t first_sample);

}  // namespace xprof
