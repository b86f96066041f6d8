#include "host/symbols/names/names.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "host/symbols/names/bounded_names.h"

namespace xprof {
namespace {

// gfortran spells a module procedure __module_MOD_procedure.
std::string DemangleFortran(const std::string& name) {
  const size_t mark = name.find("_MOD_");
  if (!name.starts_with("__") || mark == std::string::npos || mark <= 2) return name;
  return name.substr(2, mark - 2) + "::" + name.substr(mark + 5);
}

}  // namespace

bool IsMangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

FunctionName Demangle(const std::string& linkage_name) {
  if (!IsMangled(linkage_name)) {
    const std::string name = DemangleWithinLimit(DemangleFortran(linkage_name), DMGL_ANSI);
    return {name, name};
  }
  return {DemangleWithinLimit(linkage_name, DMGL_ANSI),
          DemangleWithinLimit(linkage_name, DMGL_ANSI | DMGL_PARAMS)};
}

std::string OriginalName(const std::string& symbol) {
  size_t end = symbol.ends_with("@plt") ? symbol.size() : std::min(symbol.find('@', 1), symbol.size());
  for (const std::string_view suffix : {".cold", ".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm.",
                                        ".localalias", ".__uniq.", ".specialized."}) {
    const size_t at = symbol.find(suffix, 1);
    const bool is_whole =
        at != std::string::npos &&
        (suffix.back() == '.' || std::isalnum(static_cast<unsigned char>(symbol[at + suffix.size()])) == 0);
    if (is_whole) end = std::min(end, at);
  }
  return symbol.substr(0, end);
}

}  // namespace xprof
