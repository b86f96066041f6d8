// Makes text from users and targets safe for where it goes: a terminal, JSON, markup or a shell. Such text
// is any bytes, and need not be UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace xprof {

// Whether every byte is between the space and the tilde.
bool IsPlainAscii(std::string_view text);

// Spells control characters, noncharacters and bytes that are not UTF-8 as \xNN, so that nothing can steer a
// terminal or make XML ill-formed.
std::string Printable(std::string_view text);
// Spells only the bytes that are not UTF-8 as \xNN.
std::string ValidUtf8(std::string_view text);
// ValidUtf8(text) as a JSON string, with its quotes.
std::string JsonString(std::string_view text);
// Printable(text) for XML or HTML, as the content of an element or between the double quotes of an attribute.
std::string XmlText(std::string_view text);

// One word, or a whole command, for a POSIX shell.
std::string ShellQuote(std::string_view word);
std::string ShellCommand(const std::vector<std::string>& words);

// How many columns of a terminal the text takes. A Chinese character takes two, and a combining accent none.
size_t DisplayWidth(std::string_view text);
// The longest start of the text that takes at most `columns`. It ends between two characters.
std::string_view PrefixOfWidth(std::string_view text, size_t columns);

// As much of `name` as fits, then '#' and a hash of `identity`, in at most `max_bytes`. The hash keeps apart
// the names that differ only in what is left out, and is the same in every run.
std::string CutName(std::string_view name, size_t max_bytes, const std::string& identity);

}  // namespace xprof
