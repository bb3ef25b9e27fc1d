// What a search and a table report.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "winnow/options.h"

namespace winnow {

struct Neighbor {
  std::int64_t id = 0;
  float distance = 0;

  friend bool operator==(const Neighbor&, const Neighbor&) = default;
};

// The work that one search did.
struct SearchWork {
  std::uint64_t nodes_expanded = 0;  // Graph nodes whose edges were followed.
  std::uint64_t codes_scored = 0;
  std::uint64_t vectors_read = 0;  // Raw vectors.

  SearchWork& operator+=(const SearchWork& more) {
    nodes_expanded += more.nodes_expanded;
    codes_scored += more.codes_scored;
    vectors_read += more.vectors_read;
    return *this;
  }
};

struct TableInfo {
  std::uint64_t rows = 0;
  std::size_t dimension = 0;
  Metric metric = Metric::kL2;
  std::size_t segments = 0;
  std::uint64_t raw_bytes = 0;    // Four for each value.
  std::uint64_t index_bytes = 0;  // The files of codes and graphs.
  std::string codes;              // The newest segment's codes in words, for people to read.
};

}  // namespace winnow
