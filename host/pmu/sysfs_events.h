// Encodes events by the description that a PMU has in sysfs, under /sys/bus/event_source/devices.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "target/link/messages.h"

namespace xprof {

// Puts `value` into the bits that `format` names, such as "config:0-7,32-35", from its lowest bit up. False
// if it does not fit.
[[nodiscard]] bool SetFormatField(const std::string& format, uint64_t value, EventCode& code);

// The code of an event in the PMU's `events` directory, whose name may have any letter case.
std::optional<EventCode> EncodeSysfsEvent(const CorePmu& pmu, const std::string& name);

// The code of terms such as "event=0x3c,umask=1,edge". Empty if one is unknown, or its value does not fit.
std::optional<EventCode> EncodeTerms(const CorePmu& pmu, const std::string& terms);

}  // namespace xprof
