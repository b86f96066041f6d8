// Little-endian and LEB128 primitives. Every supported target is little-endian.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

namespace xprof {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied to and from bytes as they are");

template <typename T>
void AppendFixed(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void AppendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline std::string ToHex(const std::string& bytes) {
  std::string hex;
  for (const char byte : bytes) {
    hex.push_back("0123456789abcdef"[static_cast<uint8_t>(byte) >> 4]);
    hex.push_back("0123456789abcdef"[byte & 15]);
  }
  return hex;
}

// A cursor over untrusted bytes. Reading past the end yields zeros and clears ok() for good, so a parser
// may read a whole structure and check once.
class ByteReader {
 public:
  ByteReader() = default;
  ByteReader(const void* data, size_t size) : next_(static_cast<const char*>(data)), end_(next_ + size) {}
  explicit ByteReader(const std::string& bytes) : ByteReader(bytes.data(), bytes.size()) {}
  explicit ByteReader(std::string&&) = delete;

  bool ok() const { return ok_; }
  bool empty() const { return next_ == end_; }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }
  const char* position() const { return next_; }

  void Fail() {
    ok_ = false;
    next_ = end_;
  }

  // Splits off the next `size` bytes.
  ByteReader Take(uint64_t size) {
    if (size > remaining()) Fail();
    if (!ok_) return *this;
    const ByteReader part(next_, size);
    next_ += size;
    return part;
  }

  void Skip(uint64_t size) { Take(size); }
  std::string Rest() const { return {next_, end_}; }

  template <typename T>
  T Fixed() {
    T value{};
    const ByteReader part = Take(sizeof value);
    if (ok_) std::memcpy(&value, part.next_, sizeof value);
    return value;
  }

  uint64_t Varint() {
    unsigned bits = 0;
    return Leb128(bits);
  }

  int64_t SignedLeb128() {
    unsigned bits = 0;
    uint64_t value = Leb128(bits);
    if (bits > 0 && bits < 64 && (value >> (bits - 1)) != 0) value |= ~uint64_t{0} << bits;
    return static_cast<int64_t>(value);
  }

  std::string CString() {
    const void* zero = empty() ? nullptr : std::memchr(next_, 0, remaining());
    if (zero == nullptr) {
      Fail();
      return {};
    }
    std::string text(next_, static_cast<const char*>(zero));
    next_ += text.size() + 1;
    return text;
  }

 private:
  uint64_t Leb128(unsigned& bits) {
    uint64_t value = 0;
    while (next_ != end_ && bits < 64) {
      const auto byte = static_cast<uint8_t>(*next_++);
      value |= uint64_t{byte & 0x7fu} << bits;
      bits += 7;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool ok_ = true;
};

}  // namespace xprof
