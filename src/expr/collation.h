// Strings without regard to the case of their ASCII letters.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/ascii.h"
#include "expr/expression.h"

namespace winnow {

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

}  // namespace winnow
