// Unicode's simple case mappings, which give one character for one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace winnow::pg::builtin {

enum class LetterCase : std::uint8_t { kLower, kUpper, kTitle };

std::string InCase(LetterCase wanted, std::string_view text);

}  // namespace winnow::pg::builtin
