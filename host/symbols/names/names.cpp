#include "host/symbols/names/names.h"

#include <algorithm>
#include <cctype>

#include "host/symbols/names/bounded_names.h"

namespace xprof {
namespace {

// What GCC and Clang append to the name of a part or a variant of a function.
constexpr std::string_view kCloneSuffixes[] = {".cold",       ".isra.",     ".part.",
                                               ".constprop.", ".lto_priv.", ".llvm.",
                                               ".localalias", ".__uniq.",   ".specialized."};

// Where the suffix starts, or npos. It must be a whole word: Go has names such as runtime.coldstart.
size_t FindCloneSuffix(const std::string& symbol, std::string_view suffix) {
  const size_t start = symbol.find(suffix, 1);
  if (start == std::string::npos || suffix.ends_with('.')) return start;
  const auto next_letter = static_cast<unsigned char>(symbol[start + suffix.size()]);
  return std::isalnum(next_letter) != 0 ? std::string::npos : start;
}

// gfortran spells a module procedure __module_MOD_procedure.
std::string DemangleFortran(const std::string& name) {
  constexpr std::string_view kPrefix = "__";
  constexpr std::string_view kSeparator = "_MOD_";
  const size_t separator = name.find(kSeparator);
  const bool has_module =
      name.starts_with(kPrefix) && separator != std::string::npos && separator > kPrefix.size();
  if (!has_module) return name;
  const std::string module = name.substr(kPrefix.size(), separator - kPrefix.size());
  return module + "::" + name.substr(separator + kSeparator.size());
}

// A SYCL kernel has the symbol that the name of its type would have. No other function does.
std::string WithoutTypeNamePrefix(std::string name) {
  constexpr std::string_view kPrefix = "typeinfo name for ";
  if (name.starts_with(kPrefix)) name.erase(0, kPrefix.size());
  return name;
}

}  // namespace

bool IsMangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

FunctionName Demangle(const std::string& linkage_name) {
  if (!IsMangled(linkage_name)) {
    const std::string name =
        WithoutTypeNamePrefix(DemangleWithinLimit(DemangleFortran(linkage_name), Parameters::kOmit));
    return {.name = name, .full_name = name};
  }
  return {.name = WithoutTypeNamePrefix(DemangleWithinLimit(linkage_name, Parameters::kOmit)),
          .full_name = WithoutTypeNamePrefix(DemangleWithinLimit(linkage_name, Parameters::kShow))};
}

FunctionName DemangleWithStubSuffix(const std::string& linkage_name) {
  const std::string_view suffix = linkage_name.ends_with(kPltSuffix) ? kPltSuffix : "";
  FunctionName names = Demangle(linkage_name.substr(0, linkage_name.size() - suffix.size()));
  names.name += suffix;
  names.full_name += suffix;
  return names;
}

std::string OriginalName(const std::string& symbol) {
  size_t end = symbol.ends_with(kPltSuffix) ? std::string::npos : symbol.find('@', 1);
  for (const std::string_view suffix : kCloneSuffixes) end = std::min(end, FindCloneSuffix(symbol, suffix));
  return symbol.substr(0, end);
}

}  // namespace xprof
