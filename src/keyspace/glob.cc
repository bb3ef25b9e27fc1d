#include "keyspace/glob.h"

#include <algorithm>

namespace winnow::keyspace {
namespace {

// Takes what stands for one byte off `pattern`, and says whether `byte` fits it.
bool TakeOne(std::string_view& pattern, unsigned char byte) {
  const auto take = [&] {
    const auto first = static_cast<unsigned char>(pattern[0]);
    pattern.remove_prefix(1);
    return first;
  };
  const unsigned char first = take();
  if (first == '\\' && !pattern.empty()) return take() == byte;
  if (first != '[') return first == '?' || first == byte;
  const bool is_negated = pattern.starts_with('^') && take() != 0;
  bool fits = false;
  while (!pattern.empty()) {
    const unsigned char member = take();
    if (member == '\\' && !pattern.empty()) {
      fits |= take() == byte;
    } else if (member == ']') {
      break;
    } else if (pattern.size() >= 2 && pattern[0] == '-') {
      take();
      const unsigned char other = take();
      fits |= byte >= std::min(member, other) && byte <= std::max(member, other);
    } else {
      fits |= member == byte;
    }
  }
  return fits != is_negated;
}

}  // namespace

// Only the latest * ever needs to take more.
bool MatchesGlob(std::string_view pattern, std::string_view text) {
  bool has_star = false;
  std::string_view after_star;
  std::string_view unstarred;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      has_star = true;
      after_star = pattern;
      unstarred = text;
    } else if (!pattern.empty() && TakeOne(pattern, text[0])) {
      text.remove_prefix(1);
    } else if (has_star) {
      pattern = after_star;
      unstarred.remove_prefix(1);
      text = unstarred;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace winnow::keyspace
