// Strings without regard to the case of their ASCII letters.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "expr/expression.h"

namespace winnow {

constexpr char FoldCase(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
}

// Appends a key whose bytes order as Collation::kIgnoreCase orders `text`.
inline void AppendFolded(std::string_view text, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + text.size());
  std::transform(text.begin(), text.end(), out.data() + start, FoldCase);
}

// Negative, zero or positive.
inline int CompareStrings(std::string_view left, std::string_view right, Collation collation) {
  if (collation == Collation::kBinary) return left.compare(right);
  const std::size_t common = std::min(left.size(), right.size());
  for (std::size_t i = 0; i < common; ++i) {
    const int difference = static_cast<unsigned char>(FoldCase(left[i])) -
                           static_cast<unsigned char>(FoldCase(right[i]));
    if (difference != 0) return difference;
  }
  return static_cast<int>(left.size() > common) - static_cast<int>(right.size() > common);
}

inline bool EqualIgnoringCase(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CompareStrings(left, right, Collation::kIgnoreCase) == 0;
}

}  // namespace winnow
