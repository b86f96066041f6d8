#include "host/cli/option_values.h"

#include "host/base/error.h"
#include "host/base/values.h"
#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {

std::vector<std::string> ListItems(const std::string& value) {
  std::vector<std::string> items = Split(value, ',');
  // Scripts quote single items even where no shell takes the quotes away.
  for (std::string& item : items) item = Trim(item, " \"");
  std::erase(items, "");
  if (items.empty()) {
    throw UsageError("'" + value + "' is an empty list", "give names with commas between them");
  }
  return items;
}

uint64_t ParseSecondsAsNs(const std::string& value, std::string_view option, double least_seconds) {
  constexpr double kMostSeconds = 1e9;  // Its nanoseconds still fit in 64 bits.
  return static_cast<uint64_t>(ParseReal(value, option, least_seconds, kMostSeconds) * kSecond);
}

}  // namespace xprof
