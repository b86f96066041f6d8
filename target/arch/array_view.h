// A view of a constant array, for the tables of instruction sets. C++14 has no std::span.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace xprof {

template <typename Element>
class ArrayView {
 public:
  constexpr ArrayView() = default;

  template <size_t Size>
  constexpr ArrayView(const Element (&elements)[Size]) : elements_(elements), size_(Size) {}

  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const Element* begin() const { return elements_; }
  constexpr const Element* end() const { return elements_ + size_; }
  constexpr const Element& operator[](size_t index) const { return elements_[index]; }

 private:
  const Element* elements_ = nullptr;
  size_t size_ = 0;
};

// The bytes of one or more instructions.
using MachineCode = ArrayView<uint8_t>;

inline std::string BytesOfCode(MachineCode code) { return {code.begin(), code.end()}; }

}  // namespace xprof
