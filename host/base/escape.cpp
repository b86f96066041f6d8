#include "host/base/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "target/base/content_hash.h"

namespace xprof {
namespace {

struct Character {
  size_t length = 1;
  uint32_t code = 0;
  bool is_valid = false;

  // C0 and C1 controls, and the marks that reorder or break a line.
  bool IsControl() const {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
  }
  // The last two code points of each plane, of which XML forbids U+FFFE and U+FFFF, and one block more.
  bool IsNoncharacter() const { return (code & 0xfffe) == 0xfffe || (code >= 0xfdd0 && code <= 0xfdef); }
  bool IsPrintable() const { return is_valid && !IsControl() && !IsNoncharacter(); }
};

Character DecodeUtf8(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {1, lead, true};
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return {};
  uint32_t code = lead & (0x7fu >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return {};
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr uint32_t kSmallestOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kSmallestOfLength[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  return {length, code, true};
}

}  // namespace

// Eight bytes at a time: a byte under 32 or over 126 sets its top bit in one of the sums.
bool IsPlainAscii(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t marks = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    marks |= word | (word + kOnes) | (word - ' ' * kOnes);
  }
  return (marks & 0x80 * kOnes) == 0 &&
         std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

std::string Printable(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const Character next = DecodeUtf8(text);
    for (const char byte : text.substr(0, next.length)) {
      out += next.IsPrintable() ? std::string(1, byte) : fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    }
    text.remove_prefix(next.length);
  }
  return out;
}

std::string JsonString(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const Character next = DecodeUtf8(text);
    if (!next.is_valid) {
      out += fmt::format("\\\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (next.IsControl()) {
      out += fmt::format("\\u{:04x}", next.code);
    } else {
      if (next.code == '"' || next.code == '\\') out += '\\';
      out += text.substr(0, next.length);
    }
    text.remove_prefix(next.length);
  }
  return out + '"';
}

std::string ShellQuote(std::string_view word) {
  constexpr std::string_view kSafe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  if (!word.empty() && word.find_first_not_of(kSafe) == std::string_view::npos) return std::string(word);
  std::string out = "'";
  for (const char c : word) out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return out + "'";
}

std::string ShellCommand(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + ShellQuote(word);
  return command;
}

size_t DisplayWidth(std::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  return static_cast<size_t>(
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; }));
}

std::string CutName(std::string_view name, size_t max_bytes, const std::string& identity) {
  constexpr size_t kHashDigits = 12;
  constexpr std::string_view kDots = "...";
  const std::string mark = "#" + ContentHash(MemorySource(identity)).substr(0, kHashDigits);
  if (name.size() + mark.size() <= max_bytes) return std::string(name) + mark;
  size_t end = max_bytes - mark.size() - kDots.size();
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;  // Not within a UTF-8 character.
  return fmt::format("{}{}{}", name.substr(0, end), kDots, mark);
}

}  // namespace xprof
