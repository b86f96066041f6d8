#include "host/symbols/names/bounded_names.h"

#include <csetjmp>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "host/base/escape.h"
#include "host/base/handle.h"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares its own, which clashes with the C library's.
#include <libiberty/demangle.h>

namespace xprof {
namespace {

// Gathers a demangler's text, and stops the demangler once there is more than kMaxNameBytes of it.
class BoundedText {
 public:
  // `print` is given the callback and its argument, and returns zero if it fails.
  template <typename Print>
  std::optional<std::string> Gather(Print print) {
    text_.clear();
    // The callback has no way to say "enough". The printers keep their state on the stack, so a jump out of
    // them loses nothing.
    if (setjmp(enough_) != 0) return text_;
    if (print(Append, this) == 0) return std::nullopt;
    return text_;
  }

 private:
  static void Append(const char* piece, size_t size, void* argument) {
    auto& self = *static_cast<BoundedText*>(argument);
    self.text_.append(piece, size);
    if (self.text_.size() > kMaxNameBytes) std::longjmp(self.enough_, 1);
  }

  std::string text_;
  std::jmp_buf enough_;
};

// Follows the scopes of a function's name, and replaces each list of template arguments on the way.
void ReplaceTemplateArguments(demangle_component* name, demangle_component* replacement) {
  constexpr size_t kMaxSteps = 4096;  // Parts are shared, so a walk may meet one many times.
  std::vector<demangle_component*> pending = {name};
  for (size_t step = 0; step < kMaxSteps && !pending.empty(); ++step) {
    demangle_component* part = pending.back();
    pending.pop_back();
    switch (part->type) {
      case DEMANGLE_COMPONENT_TEMPLATE:
        part->u.s_binary.right = replacement;
        pending.push_back(part->u.s_binary.left);
        break;
      case DEMANGLE_COMPONENT_QUAL_NAME:
      case DEMANGLE_COMPONENT_LOCAL_NAME:
        pending.push_back(part->u.s_binary.left);
        pending.push_back(part->u.s_binary.right);
        break;
      case DEMANGLE_COMPONENT_TYPED_NAME:  // The function around a lambda, which loses its signature too.
        *part = *part->u.s_binary.left;
        pending.push_back(part);
        break;
      case DEMANGLE_COMPONENT_CONST_THIS:
      case DEMANGLE_COMPONENT_TAGGED_NAME:
        pending.push_back(part->u.s_binary.left);
        break;
      default:
        break;
    }
  }
}

// "Matrix<...>::multiply<...>", which says more than the start of the whole name does.
std::optional<std::string> DemangleScopesOnly(const std::string& symbol) {
  void* memory = nullptr;
  demangle_component* name = cplus_demangle_v3_components(symbol.c_str(), DMGL_ANSI, &memory);
  if (name == nullptr) return std::nullopt;
  const Handle<void, std::free> components(memory);

  constexpr std::string_view kDots = "...";
  demangle_component dots{};
  cplus_demangle_fill_name(&dots, kDots.data(), kDots.size());
  ReplaceTemplateArguments(name, &dots);
  return BoundedText().Gather([&](demangle_callbackref append, void* text) {
    return cplus_demangle_print_callback(DMGL_ANSI, name, append, text);
  });
}

}  // namespace

std::string DemangleWithinLimit(const std::string& symbol, Parameters parameters) {
  const int options = parameters == Parameters::kShow ? DMGL_ANSI | DMGL_PARAMS : DMGL_ANSI;
  const auto demangle_with = [&](auto demangler) {
    return BoundedText().Gather([&](demangle_callbackref append, void* text) {
      return demangler(symbol.c_str(), options, append, text);
    });
  };
  // Rust's older names are valid C++ names too, so it goes first.
  std::optional<std::string> demangled = demangle_with(rust_demangle_callback);
  if (!demangled) demangled = demangle_with(cplus_demangle_v3_callback);

  std::string name = demangled.value_or(symbol);
  if (name.size() <= kMaxNameBytes) return name;
  return CutName(DemangleScopesOnly(symbol).value_or(name), kMaxNameBytes, symbol);
}

}  // namespace xprof
