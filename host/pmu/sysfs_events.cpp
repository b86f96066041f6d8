#include "host/pmu/sysfs_events.h"

#include <cstdlib>
#include <vector>

#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::optional<std::string> ContentOfSysfsFile(const std::vector<SysfsFile>& files, const std::string& name) {
  const std::string lower_name = Lower(name);
  for (const SysfsFile& file : files) {
    if (Lower(file.name) == lower_name) return file.content;
  }
  return std::nullopt;
}

uint64_t& ConfigWordOf(const std::string& format, EventCode& code) {
  if (format.starts_with("config1")) return code.config1;
  if (format.starts_with("config2")) return code.config2;
  return code.config;
}

// A term without a value is a flag, and sets its bit.
std::optional<uint64_t> ValueOfTerm(const std::string& term) {
  const size_t equals = term.find('=');
  if (equals == std::string::npos) return 1;

  char* end = nullptr;
  const uint64_t value = std::strtoull(term.c_str() + equals + 1, &end, /*base=*/0);
  if (*end != '\0') return std::nullopt;
  return value;
}

}  // namespace

bool SetFormatField(const std::string& format, uint64_t value, EventCode& code) {
  constexpr uint64_t kConfigBits = 64;

  uint64_t& word = ConfigWordOf(format, code);
  const std::string ranges = format.substr(format.find(':') + 1);
  for (const std::string& range : Split(ranges, ',')) {
    const size_t hyphen = range.find('-');
    const uint64_t first = std::strtoul(range.c_str(), nullptr, 10);
    const uint64_t last =
        hyphen == std::string::npos ? first : std::strtoul(range.c_str() + hyphen + 1, nullptr, 10);
    for (uint64_t bit = first; bit <= last && bit < kConfigBits; ++bit) {
      word &= ~(uint64_t{1} << bit);
      word |= (value & 1) << bit;
      value >>= 1;
    }
  }
  return value == 0;
}

std::optional<EventCode> EncodeSysfsEvent(const CorePmu& pmu, const std::string& name) {
  const std::optional<std::string> terms = ContentOfSysfsFile(pmu.events, name);
  if (!terms) return std::nullopt;
  return EncodeTerms(pmu, *terms);
}

std::optional<EventCode> EncodeTerms(const CorePmu& pmu, const std::string& terms) {
  EventCode code;
  for (const std::string& term : Split(terms, ',')) {
    const std::optional<std::string> format = ContentOfSysfsFile(pmu.formats, term.substr(0, term.find('=')));
    const std::optional<uint64_t> value = ValueOfTerm(term);
    if (!format || !value) return std::nullopt;
    if (!SetFormatField(*format, *value, code)) return std::nullopt;
  }
  return code;
}

}  // namespace xprof
