// Ownership of the objects that C libraries hand out.
#pragma once

#include <memory>

namespace xprof {

template <auto Release>
struct ReleaseWith {
  void operator()(auto* handle) const noexcept { Release(handle); }
};

// For example, Handle<Elf, elf_end>.
template <typename T, auto Release>
using Handle = std::unique_ptr<T, ReleaseWith<Release>>;

}  // namespace xprof
