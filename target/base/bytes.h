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

// LEB128 holds seven bits in each byte, the lowest first. The top bit says that another byte follows.
constexpr unsigned kLeb128BitsPerByte = 7;
constexpr uint8_t kLeb128ValueMask = 0x7f;
constexpr uint8_t kLeb128MoreFollows = 0x80;

// Flattened, because the compiler would otherwise call push_back for each byte of each record.
__attribute__((flatten)) inline void AppendVarint(std::string& out, uint64_t value) {
  while (value > kLeb128ValueMask) {
    out.push_back(static_cast<char>(value | kLeb128MoreFollows));
    value >>= kLeb128BitsPerByte;
  }
  out.push_back(static_cast<char>(value));
}

// Two lower-case digits for each byte.
inline std::string ToHex(const std::string& bytes) {
  constexpr const char* kDigits = "0123456789abcdef";
  std::string hex;
  for (const char character : bytes) {
    const auto byte = static_cast<uint8_t>(character);
    hex.push_back(kDigits[byte / 16]);
    hex.push_back(kDigits[byte % 16]);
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
  explicit ByteReader(std::string&&) = delete;  // The reader would outlive the bytes.

  bool ok() const { return ok_; }
  bool empty() const { return next_ == end_; }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }
  const char* position() const { return next_; }

  void Fail() {
    ok_ = false;
    next_ = end_;
  }

  // Splits off the next `size` bytes. If there are too few, both readers have failed.
  ByteReader Take(uint64_t size) {
    if (size > remaining()) Fail();
    const size_t taken = ok_ ? static_cast<size_t>(size) : 0;

    // Returning *this on failure would make the compiler pass every part through memory, which stalls the
    // parsing of each sample.
    ByteReader part(next_, taken);
    part.ok_ = ok_;
    next_ += taken;
    return part;
  }

  void Skip(uint64_t size) { Take(size); }
  std::string Rest() const { return {next_, end_}; }

  template <typename T>
  T Fixed() {
    T value{};
    if (sizeof value > remaining()) {
      Fail();
      return value;
    }
    std::memcpy(&value, next_, sizeof value);
    next_ += sizeof value;
    return value;
  }

  uint64_t Varint() {
    unsigned bits = 0;
    return Leb128(bits);
  }

  int64_t SignedLeb128() {
    unsigned bits = 0;
    uint64_t value = Leb128(bits);
    const bool needs_sign_extension = bits > 0 && bits < 64 && (value >> (bits - 1)) != 0;
    if (needs_sign_extension) value |= ~uint64_t{0} << bits;
    return static_cast<int64_t>(value);
  }

  // Text up to a zero byte, which is consumed too.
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
  // Adds the number of bits that the encoding holds to `bits`.
  uint64_t Leb128(unsigned& bits) {
    uint64_t value = 0;
    while (next_ != end_ && bits < 64) {
      const auto byte = static_cast<uint8_t>(*next_);
      ++next_;
      value |= static_cast<uint64_t>(byte & kLeb128ValueMask) << bits;
      bits += kLeb128BitsPerByte;
      if ((byte & kLeb128MoreFollows) == 0) return value;
    }
    Fail();
    return 0;
  }

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool ok_ = true;
};

}  // namespace xprof
