// Which files a segment is made of, and what they are called.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace winnow {

enum class FileRole : std::uint8_t { kVectors, kCodes, kGraph };

// A file's name comes from its number, and so never from anything that a user typed.
struct StoredFile {
  FileRole role;
  std::uint64_t number;
  std::uint64_t seal;

  // Such as "000042.codes".
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string PathIn(const std::string& folder) const {
    return folder + "/" + name();
  }
};

// Whether StoredFile::name() could have made `name`.
bool IsStoredFileName(std::string_view name);

// What the manifest records of a segment. Row r has the id first_id + r.
struct SegmentFiles {
  std::int64_t first_id;
  std::uint32_t rows;
  StoredFile vectors;
  StoredFile codes;
  std::optional<StoredFile> graph;  // Without one, searches scan the codes.

  [[nodiscard]] std::vector<StoredFile> All() const;
};

}  // namespace winnow
