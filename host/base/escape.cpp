#include "host/base/escape.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "target/base/byte_source.h"
#include "target/base/content_hash.h"

namespace xprof {
namespace {

// One character, or else one byte that is not UTF-8.
struct Character {
  std::string_view bytes;
  utf8proc_int32_t code_point = -1;  // Negative for a byte that is not UTF-8.

  bool IsValid() const { return code_point >= 0; }
  bool IsWithin(int first, int last) const { return code_point >= first && code_point <= last; }

  bool IsControl() const {
    const bool is_c0_or_c1 = IsWithin(0, 0x1f) || IsWithin(0x7f, 0x9f);
    const bool breaks_or_reorders_a_line = IsWithin(0x2028, 0x202e) || IsWithin(0x2066, 0x2069);
    return is_c0_or_c1 || breaks_or_reorders_a_line;
  }

  // Unicode sets these aside for internal use, and XML forbids U+FFFE and U+FFFF.
  bool IsNoncharacter() const {
    const bool ends_a_plane = (code_point & 0xfffe) == 0xfffe;
    return ends_a_plane || IsWithin(0xfdd0, 0xfdef);
  }

  bool IsPrintable() const { return IsValid() && !IsControl() && !IsNoncharacter(); }

  // A terminal shows a replacement character for a bad byte.
  size_t Width() const { return IsValid() ? static_cast<size_t>(utf8proc_charwidth(code_point)) : 1; }
};

// Removes the first character from `text`, which must not be empty.
Character TakeCharacter(std::string_view& text) {
  Character character;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const bool is_ascii = bytes[0] < 0x80;
  utf8proc_ssize_t length = 1;
  if (is_ascii) {
    character.code_point = bytes[0];  // Most text is, and exports hold megabytes of it.
  } else {
    length = utf8proc_iterate(bytes, std::ssize(text), &character.code_point);
  }
  character.bytes = text.substr(0, length > 0 ? static_cast<size_t>(length) : 1);
  text.remove_prefix(character.bytes.size());
  return character;
}

std::string SpellInHex(std::string_view bytes) {
  std::string spelled;
  for (const char byte : bytes) spelled += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  return spelled;
}

std::string SpellInHexUnless(bool (Character::*may_stay)() const, std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string spelled;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if ((character.*may_stay)()) {
      spelled += character.bytes;
    } else {
      spelled += SpellInHex(character.bytes);
    }
  }
  return spelled;
}

bool IsUtf8Continuation(char byte) { return (byte & 0xc0) == 0x80; }

}  // namespace

// Every cell of a table comes through here, so this looks at eight bytes at a time. The top bit of a byte is
// set if it is over 127, after adding 1 if it is 127, and after subtracting a space if it is less than that.
bool IsPlainAscii(std::string_view text) {
  constexpr uint64_t kOneInEachByte = 0x0101010101010101;
  constexpr uint64_t kTopBits = 0x80 * kOneInEachByte;
  uint64_t marks = 0;
  while (text.size() >= sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data(), sizeof word);
    marks |= word | (word + kOneInEachByte) | (word - ' ' * kOneInEachByte);
    text.remove_prefix(sizeof word);
  }
  if ((marks & kTopBits) != 0) return false;
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

std::string Printable(std::string_view text) { return SpellInHexUnless(&Character::IsPrintable, text); }

std::string ValidUtf8(std::string_view text) { return SpellInHexUnless(&Character::IsValid, text); }

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if (!character.IsValid()) {
      json += '\\';  // For the backslash of \xNN.
      json += SpellInHex(character.bytes);
    } else if (character.IsControl()) {
      json += fmt::format("\\u{:04x}", character.code_point);
    } else {
      if (character.code_point == '"' || character.code_point == '\\') json += '\\';
      json += character.bytes;
    }
  }
  json += '"';
  return json;
}

std::string XmlText(std::string_view text) {
  std::string escaped;
  for (const char letter : Printable(text)) {
    if (letter == '<') {
      escaped += "&lt;";
    } else if (letter == '>') {
      escaped += "&gt;";
    } else if (letter == '&') {
      escaped += "&amp;";
    } else if (letter == '"') {
      escaped += "&quot;";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string ShellQuote(std::string_view word) {
  constexpr std::string_view kSafeLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  const bool is_safe = !word.empty() && word.find_first_not_of(kSafeLetters) == std::string_view::npos;
  if (is_safe) return std::string(word);

  std::string quoted = "'";
  for (const char letter : word) {
    if (letter == '\'') {
      quoted += R"('\'')";  // Nothing can be escaped between single quotes, so they are closed for it.
    } else {
      quoted += letter;
    }
  }
  return quoted + "'";
}

std::string ShellCommand(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) {
    if (!command.empty()) command += ' ';
    command += ShellQuote(word);
  }
  return command;
}

size_t DisplayWidth(std::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  size_t columns = 0;
  while (!text.empty()) columns += TakeCharacter(text).Width();
  return columns;
}

std::string_view PrefixOfWidth(std::string_view text, size_t columns) {
  size_t used_columns = 0;
  size_t end = 0;
  std::string_view rest = text;
  while (!rest.empty()) {
    const Character character = TakeCharacter(rest);
    used_columns += character.Width();
    if (used_columns > columns) break;
    end += character.bytes.size();
  }
  return text.substr(0, end);
}

std::string CutName(std::string_view name, size_t max_bytes, const std::string& identity) {
  constexpr size_t kHashDigits = 12;
  constexpr std::string_view kDots = "...";
  const std::string mark = fmt::format("#{}", ContentHash(MemorySource(identity)).substr(0, kHashDigits));
  if (name.size() + mark.size() <= max_bytes) return std::string(name) + mark;

  size_t end = max_bytes - mark.size() - kDots.size();
  while (end > 0 && IsUtf8Continuation(name[end])) --end;
  return fmt::format("{}{}{}", name.substr(0, end), kDots, mark);
}

}  // namespace xprof
