#include "table/segment_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace winnow {
namespace {

constexpr std::array<std::string_view, 3> kSuffixes = {".vectors", ".codes", ".graph"};
constexpr std::size_t kDigitsMin = 6;

}  // namespace

std::string StoredFile::name() const {
  return fmt::format("{:0{}}{}", number, kDigitsMin, kSuffixes[static_cast<std::size_t>(role)]);
}

bool IsStoredFileName(std::string_view name) {
  const std::size_t digits = name.find_first_not_of("0123456789");
  return digits != std::string_view::npos && digits >= kDigitsMin &&
         std::find(kSuffixes.begin(), kSuffixes.end(), name.substr(digits)) != kSuffixes.end();
}

std::vector<StoredFile> SegmentFiles::All() const {
  std::vector<StoredFile> all = {vectors, codes};
  if (graph) all.push_back(*graph);
  return all;
}

}  // namespace winnow
